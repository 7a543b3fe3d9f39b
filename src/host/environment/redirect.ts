import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, relative } from "node:path";
import escapeStringRegexp from "escape-string-regexp";
import type { Environment } from "../../contract/home.ts";
import { Git } from "../workspace/git/git.ts";
import { isInside, realPath } from "./paths.ts";

/** The user's files, and one of the run's copies of them. Both are real paths. */
export interface Copy {
  readonly checkout: string;
  readonly worktree: string;
}

/** These lie in the checkout only when that is the home folder, and are the user's even then. */
const personalFolders = /^(HOME|USERPROFILE|TMPDIR|TEMP|TMP|XDG_\w+|TEAM_RELAY_HOME|OPENCODE_\w+)$/;

/** The same path in the worktree, also for one that reaches the checkout through a link. Else undefined. */
export function redirectPath(path: string, { checkout, worktree }: Copy): string | undefined {
  if (!isAbsolute(path) || isInside(worktree, path)) return undefined;
  const inCheckout = isInside(checkout, path) ? path : realPath(path);
  if (!isInside(checkout, inCheckout)) return undefined;
  return join(worktree, relative(checkout, inCheckout), path.endsWith("/") ? "/" : "");
}

/** Replaces the checkout's path wherever it stands in a text, as in `--require /app/x.js` or `sqlite:////app/x.db`. */
export function redirectText(text: string, { checkout, worktree }: Copy): string {
  const escaped = escapeStringRegexp(checkout);
  // It must begin a word or follow a flag such as `-I`, and be the whole of its last name.
  const mention = new RegExp(
    `(?<=^|[\\s"'=:;,(@[]|:/{2,3}|(?:^|\\s)-[A-Za-z])${escaped}(?=$|[\\s"'/\\\\:;,)\\]])`,
    "g",
  );
  return text.replace(mention, () => worktree);
}

/** Points every variable that names the checkout at the worktree, so that a command there runs its own code. */
export async function redirectVariables(env: Environment, copy: Copy): Promise<Environment> {
  const git = Git.in(copy.checkout, env);

  /** A key file or a toolchain that git ignores is none of the project's code, and no worktree has it. */
  async function isOnlyInCheckout(path: string, redirected: string): Promise<boolean> {
    if (existsSync(redirected) || !existsSync(path)) return false;
    const isTool = statSync(path).isFile() || existsSync(join(path, "bin"));
    return isTool && git.holds(["check-ignore", "--quiet", "--", realPath(path)]);
  }

  async function redirectEntry(name: string, entry: string): Promise<string> {
    const redirected = redirectPath(entry, copy);
    if (redirected === undefined) return entry;
    // Programs in a folder that the worktree lacks are still found.
    if (name.toUpperCase() === "PATH")
      return existsSync(redirected) ? redirected : redirected + delimiter + entry;
    return (await isOnlyInCheckout(entry, redirected)) ? entry : redirected;
  }

  async function redirect(name: string, value: string): Promise<string> {
    if (personalFolders.test(name)) return value;
    const entries = value.split(delimiter);
    const isPathList = entries.every(
      (entry) => !/^\/\/|\s[-/]/.test(entry) && (isAbsolute(entry) || !entry.includes(copy.checkout)),
    );
    if (!isPathList) return redirectText(value, copy);
    return (await Promise.all(entries.map((entry) => redirectEntry(name, entry)))).join(delimiter);
  }

  const entries = Object.entries(env).map(async ([name, value]) => [
    name,
    value && (await redirect(name, value)),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

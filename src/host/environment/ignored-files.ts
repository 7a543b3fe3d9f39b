import { existsSync, readFileSync, statSync } from "node:fs";
import { join, posix, relative, resolve, sep } from "node:path";
import { parse } from "jsonc-parser";
import { RelayError } from "../../contract/errors.ts";
import { type Environment, openCodeConfigFolder } from "../../contract/home.ts";
import { stringsIn } from "../../contract/records.ts";
import { foldersAbove } from "../files.ts";
import type { Git } from "../workspace/git/git.ts";
import { isInside } from "./paths.ts";

// Which of the files that git ignores a run needs. All paths are relative to the root.

export interface Checkout {
  readonly root: string;
  /** The project's folder, with a closing slash unless it is the root. */
  readonly prefix: string;
  /** Git at the root, for which `ls-files --others` lists what a worktree lacks. */
  readonly git: Git;
}

const others = ["ls-files", "-z", "--others"];
const instructionFile = /(^|\/)(AGENTS|CLAUDE|CONTEXT)(\.local)?\.md$/;
const envFile = /(^|\/)\.env(\.test[^/]*)?$/;
const configFiles = ["opencode.json", "opencode.jsonc"];
/** Beside its own, OpenCode reads these for skills and rules. */
const sharedConfig = [".agents/skills", ".claude/skills", ".claude/CLAUDE.md"];

/** The project's folder and each above it, as prefixes. */
export function configFolders(prefix: string): string[] {
  return ["", ...foldersAbove(prefix).map((folder) => `${folder}/`)];
}

/** The ignored files and folders, without what lies in the folders. A folder ends with a slash. */
export function listIgnored({ git }: Checkout): Promise<string[]> {
  return git.list([...others, "--ignored", "--exclude-standard", "--directory"]);
}

/** The `.env` files in the project, below it and above it. */
export function envFilesAmong(ignored: readonly string[], { root, prefix }: Checkout): string[] {
  const isNear = (path: string): boolean =>
    path.startsWith(prefix) || configFolders(prefix).includes(path.replace(/[^/]*$/, ""));
  return ignored.filter((path) => envFile.test(path) && isNear(path) && isFile(join(root, path)));
}

/** The instructions for models, and the files that OpenCode's config reads. A worker needs them with no setting. */
export async function instructionsAndConfig(
  ignored: readonly string[],
  checkout: Checkout,
  env: Environment,
): Promise<string[]> {
  const { root, prefix, git } = checkout;
  const folders = configFolders(prefix);
  const configs = [
    ...folders.flatMap((folder) => [folder, `${folder}.opencode/`]).map((folder) => join(root, folder)),
    openCodeConfigFolder(env),
  ].flatMap((folder) => configFiles.map((name) => readConfig(folder, name)));

  const named = configs.flatMap(({ folder, config }) =>
    stringsIn(config).flatMap((text) => {
      const included = [...text.matchAll(/\{file:([^}]+)\}/g)].map(([, path = ""]) => resolve(folder, path));
      // A plugin's or an MCP server's script. A bare word, such as a rule's `.env`, names no file to be read.
      const scripts = /\.[cm]?[jt]s$|\.(py|sh)$/.test(text)
        ? [folder, join(root, prefix)].map((from) => resolve(from, text))
        : [];
      return [...included, ...scripts].filter((path) => isInside(root, path) && isFile(path));
    }),
  );
  const packages = configs.flatMap(({ folder, config }) =>
    stringsIn([config?.plugin, config?.plugins, config?.skills])
      .filter((text) => /^\.\.?\//.test(text))
      .map((text) => resolve(folder, text))
      .filter((path) => isInside(root, path) && !isInside(path, join(root, prefix))),
  );
  const globs = configs
    .flatMap(({ config }) => stringsIn(config?.instructions))
    .filter((glob) => !/^(~|\/|\w+:)/.test(glob))
    .flatMap((glob) => folders.map((folder) => posix.normalize(folder + glob)))
    .filter((glob) => !glob.startsWith("../"));
  const pathspecs = [
    ...[...named, ...packages].map((path) => `:(literal)${relative(root, path).replaceAll(sep, "/")}`),
    ...folders.flatMap((folder) => sharedConfig.map((name) => `:(literal)${folder}${name}`)),
    ...globs.map((glob) => `:(glob)${glob}`),
  ];
  const found = await git.list([...others, "--exclude=node_modules", "--", ...pathspecs]);
  return [...ignored.filter((path) => instructionFile.test(path)), ...found];
}

/** The files that the user has asked for, with the setting `carry` or in `.worktreeinclude`. */
export async function requestedFiles(
  { root, prefix, git }: Checkout,
  carry: readonly string[],
): Promise<string[]> {
  const include = join(root, ".worktreeinclude");
  const included = isFile(include)
    ? await git.list([...others, "--ignored", `--exclude-from=${include}`])
    : [];
  if (carry.length === 0) return included;
  const globs = carry
    .map((glob) => `:(glob)${prefix}${glob}`)
    .flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  try {
    return [...included, ...(await git.list([...others, "--", ...globs]))];
  } catch (cause) {
    const message = `git cannot match "carry": ${JSON.stringify(carry)}. Use globs of files inside the repository.`;
    throw new RelayError("INVALID_SETTINGS", message, { cause });
  }
}

/** Reads as much as it can of a broken file. OpenCode itself reports that one. */
function readConfig(folder: string, name: string): { folder: string; config?: Record<string, unknown> } {
  const file = join(folder, name);
  return { folder, config: isFile(file) ? parse(readFileSync(file, "utf8")) : undefined };
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

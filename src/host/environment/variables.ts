import { existsSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import type { Environment, Home } from "../../contract/home.ts";
import { withoutForgeTokens } from "../forge/token-variables.ts";
import { variablesForGit } from "../workspace/git/git.ts";
import { ownBuildFolders } from "./build-folders.ts";
import { entriesOf, isInside, realPath, withPath } from "./paths.ts";
import { activatePython } from "./python/activate.ts";
import { type EnvironmentRecord, readEnvironmentRecord } from "./record.ts";
import { redirectVariables } from "./redirect.ts";

/** What starts and guards the OpenCode itself, and the cluster. `BUN_BE_BUN` would turn any Bun-built program into plain Bun. */
const ownVariables = /^(BUN_BE_BUN|TEAM_RELAY_(TICKET|CLUSTER)|OPENCODE_(SERVER_)?PASSWORD)$/;

/** Those of the user's variables that a command gets. */
export function inheritedVariables(user: Environment): [string, string | undefined][] {
  return Object.entries(withoutForgeTokens(variablesForGit(user))).filter(
    ([name]) => !ownVariables.test(name),
  );
}

/** The whole environment of a command in that directory, given the variables of the user's shell. */
export async function variablesIn(
  { home, runId, env: user }: { readonly home: Home; readonly runId: string; readonly env: Environment },
  directory: string,
): Promise<Environment> {
  const record = await readEnvironmentRecord(home, runId);
  const worktree = worktreeAround(directory, join(home.worktrees, runId));
  const { checkout } = record;
  const configured = Object.entries(record.env).map(([name, value]) => [
    name,
    expandOwnName(name, value, user),
  ]);
  const env: Environment = Object.fromEntries([...inheritedVariables(user), ["CI", "1"], ...configured]);
  const redirected = checkout && worktree ? await redirectVariables(env, { checkout, worktree }) : env;
  const builds = worktree ? await ownBuildFolders(redirected, worktree, realPath(directory)) : {};
  return activatePython({ ...redirected, ...builds }, record.python, worktree);
}

/** Each folder in a run's folder of worktrees is the root of one. Undefined for the user's own directory. */
export function worktreeAround(directory: string, worktrees: string): string | undefined {
  const [all, real] = [realPath(worktrees), realPath(directory)];
  const [name] = relative(all, real).split(sep);
  return name && isInside(all, real) ? join(all, name) : undefined;
}

/** So that `"PATH": "/opt/bin:$PATH"` extends the user's. Any other `$` is text. */
function expandOwnName(name: string, value: string, user: Environment): string {
  return value.replace(new RegExp(`\\$(${name}\\b|\\{${name}\\})`, "g"), () => user[name] ?? "");
}

/** The variables that choose a toolchain: `PATH`, and each that names only paths which exist. None is a secret. */
export function pathVariables(env: Environment): Record<string, string> {
  const namesPaths = (value: string): boolean =>
    entriesOf(value).every((entry) => isAbsolute(entry) && existsSync(entry));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value && (name === "PATH" || namesPaths(value)) ? [[name, value]] : [],
    ),
  );
}

/** For a run that outlived its OpenCode: today's variables, with the toolchains that the run began with. */
export function restoreVariables(today: Environment, { paths }: EnvironmentRecord): Environment {
  const { PATH, ...others } = pathVariables(paths);
  return withPath({ ...today, ...others }, entriesOf(PATH));
}

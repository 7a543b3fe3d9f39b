import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Environment } from "../../contract/home.ts";
import { withoutGitRedirects } from "../workspace/git.ts";
import { entriesOf, withPath } from "./paths.ts";
import type { EnvironmentRecord } from "./record.ts";
import { redirectVariables } from "./redirect.ts";

/** What starts and guards the OpenCode itself. `BUN_BE_BUN` would turn any Bun-built program into plain Bun. */
const ownVariables = /^(BUN_BE_BUN|TEAM_RELAY_TICKET|OPENCODE_(SERVER_)?PASSWORD)$/;

/** The variables of a command in that worktree, or in the user's own directory if there is none. */
export async function commandVariables(
  user: Environment,
  record: EnvironmentRecord,
  worktree: string | undefined,
): Promise<Environment> {
  const { checkout } = record;
  const inherited = Object.entries(withoutGitRedirects(user)).filter(([name]) => !ownVariables.test(name));
  const configured = Object.entries(record.env).map(([name, value]) => [
    name,
    expandOwnName(name, value, user),
  ]);
  const env: Environment = Object.fromEntries([...inherited, ["CI", "1"], ...configured]);
  return checkout && worktree ? redirectVariables(env, { checkout, worktree }) : env;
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

import { randomUUID } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { PluginState, Project } from "./adapter.ts";
import { adapters, type Program } from "./identify.ts";
import { configWithPlugin } from "./plugin-config.ts";
import { type OpenCode, startOpenCode } from "./start.ts";

/** An OpenCode of the command's own, which has loaded one project. */
export interface Host {
  readonly opencode: OpenCode;
  /** By this the hub tells it from the user's other OpenCodes. With a ticket, it takes over no run by itself. */
  readonly ticket: string;
  readonly plugin: PluginState;
}

/** Starts the user's OpenCode, with the plugin, for as long as `use` takes. Stopping it lets go of its runs. */
export function withHost<Result>(
  program: Program,
  project: Project & { ticketPrefix?: string },
  use: (host: Host) => Promise<Result>,
): Promise<Result> {
  const env = { ...project.env, OPENCODE_CONFIG_CONTENT: configWithPlugin(project.env, project.directory) };
  return withOpenCode(program, { ...project, env }, (host) => {
    if (host.plugin.loaded) return use(host);
    throw new RelayError("OPENCODE_FAILED", notLoaded(program, host.plugin, "Run `team-relay doctor`."));
  });
}

/** The same with the user's config as it is, so the plugin may be missing. */
export async function withOpenCode<Result>(
  program: Program,
  project: Project & { ticketPrefix?: string },
  use: (host: Host) => Promise<Result>,
): Promise<Result> {
  const { directory, env, signal, ticketPrefix = "" } = project;
  const ticket = `${ticketPrefix}${randomUUID()}`;
  const opencode = await startOpenCode({
    ...program,
    directory,
    env: { ...env, ...pastProxy(env), TEAM_RELAY_TICKET: ticket, TEAM_RELAY_CLUSTER: undefined },
  });
  try {
    const plugin = await adapters[program.major]
      .load(opencode, project)
      .finally(() => signal.throwIfAborted());
    return await use({ opencode, ticket, plugin });
  } finally {
    await opencode.stop();
  }
}

export function notLoaded({ version }: Program, { errors }: PluginState, advice: string): string {
  return [`OpenCode ${version} did not load the plugin.`, ...errors, advice].join("\n");
}

/** Bun sends even loopback through a proxy, which would cut off a local model and other plugins. */
function pastProxy(env: Environment): Environment {
  if (!env.HTTP_PROXY && !env.http_proxy) return {};
  const exempt = env.no_proxy || env.NO_PROXY;
  if (exempt === "*") return {};
  const hosts = [exempt, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}

/** The real path of a directory in which OpenCode can be started. */
export function projectAt(path: string, advice: string): string {
  let cause = "is not a directory";
  try {
    if (statSync(path).isDirectory()) return realpathSync.native(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    cause = code === "ENOENT" ? "does not exist" : `cannot be opened (${messageOf(error)})`;
  }
  throw new RelayError("INVALID_INPUT", `${path} ${cause}. ${advice}`);
}

/** The project that `--dir` names, or else the current directory. */
export function chosenProject({ cwd }: { cwd: string }, { dir = "." }: { dir?: string }): string {
  return projectAt(resolve(cwd, dir), "Name the project's folder with --dir.");
}

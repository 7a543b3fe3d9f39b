import { randomUUID } from "node:crypto";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { PluginState, Project } from "./adapter.ts";
import { adapters, type Program } from "./identify.ts";
import { configWithPlugin } from "./plugin-config.ts";
import { type OpenCode, startOpenCode } from "./start.ts";

/** An OpenCode of the command's own, which has loaded one project. */
export interface Host {
  readonly opencode: OpenCode;
  /** Identifies it to the hub among the user's other OpenCodes. A host with a ticket adopts no run unless it is told to. */
  readonly ticket: string;
  readonly plugin: PluginState;
}

/** Starts the user's OpenCode, with the plugin, for as long as `use` takes. Stopping it releases its runs. */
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
    env: { ...env, ...noProxyForLoopback(env), TEAM_RELAY_TICKET: ticket, TEAM_RELAY_CLUSTER: undefined },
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
function noProxyForLoopback(env: Environment): Environment {
  if (!env.HTTP_PROXY && !env.http_proxy) return {};
  const exempt = env.no_proxy || env.NO_PROXY;
  if (exempt === "*") return {};
  const hosts = [exempt, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}

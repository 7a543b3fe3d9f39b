import { randomUUID } from "node:crypto";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { findOpenCode } from "./find.ts";
import { configWithPlugin } from "./plugin-config.ts";
import { type OpenCode, startOpenCode } from "./start.ts";

/** An OpenCode of the command's own, with the plugin loaded for one project. */
export interface Host {
  readonly opencode: OpenCode;
  /** By this the hub tells it from the user's other OpenCodes. */
  readonly ticket: string;
}

/** Starts the user's OpenCode for as long as `use` takes. Stopping it lets go of its runs. */
export async function withHost<Result>(
  { env, project, signal }: { env: Environment; project: string; signal: AbortSignal },
  use: (host: Host) => Promise<Result>,
): Promise<Result> {
  const ticket = randomUUID();
  const opencode = await startOpenCode({
    executable: findOpenCode(env),
    directory: project,
    env: {
      ...env,
      ...pastProxy(env),
      TEAM_RELAY_TICKET: ticket,
      OPENCODE_CONFIG_CONTENT: configWithPlugin(env, project),
    },
  });
  try {
    // OpenCode loads its plugins with the first request for a directory.
    await opencode
      .request("GET", "/agent", { directory: project, signal })
      .catch((error: unknown) => Promise.reject(configFault(error, project) ?? error))
      .finally(() => signal.throwIfAborted());
    return await use({ opencode, ticket });
  } finally {
    await opencode.stop();
  }
}

/** OpenCode's own refusal quotes the whole file, with any keys in it, and this output may end up in a CI log. */
function configFault(error: unknown, project: string): RelayError | undefined {
  const found = /"name":"Config\w*Error"(?:.*?"path":("(?:[^"\\]|\\.)*"))?/.exec(messageOf(error));
  if (!found) return undefined;
  const file = found[1] ? ` in ${JSON.parse(found[1])}` : "";
  const advice = `Run \`opencode debug config\` in ${project} to see why.`;
  return new RelayError("INVALID_SETTINGS", `OpenCode cannot load its config${file}. ${advice}`);
}

/** Bun sends even loopback through a proxy, which would cut off a local model and other plugins. */
function pastProxy(env: Environment): Environment {
  if (!env.HTTP_PROXY && !env.http_proxy) return {};
  const exempt = env.no_proxy || env.NO_PROXY;
  if (exempt === "*") return {};
  const hosts = [exempt, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}

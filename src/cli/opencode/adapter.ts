import type { Environment } from "../../contract/home.ts";
import type { Dialect, OpenCodeClient } from "./client.ts";

/** All that the command does differently for each major version of OpenCode. */
export interface Adapter extends Dialect {
  /** The arguments that make OpenCode serve on a free loopback port, and print its URL. */
  readonly serveArguments: readonly string[];
  /** The environment that makes the server ask for this login. */
  loginEnvironment(login: { username: string; password: string }): Environment;
  /** Ends the server's turns, shells and plugins. Each shell has its own process group, so only OpenCode can. */
  unload(client: OpenCodeClient, signal: AbortSignal): Promise<void>;
}

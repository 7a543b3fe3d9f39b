import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { ConfigLayout } from "../install/locations.ts";
import type { Dialect, OpenCodeClient } from "./client.ts";

/** All that the command does differently for each major version of OpenCode. */
export interface Adapter extends Dialect {
  /** The arguments that make OpenCode serve on a free loopback port, and print its URL. */
  readonly serveArguments: readonly string[];
  /** The environment that makes the server ask for this login. */
  loginEnvironment(login: { username: string; password: string }): Environment;
  /** Loads a project and its plugins, and asks no model. Throws `INVALID_SETTINGS` for a broken config file. */
  load(client: OpenCodeClient, project: Project): Promise<PluginState>;
  /** Undefined if the request was answered, or belongs to another OpenCode. */
  findRequest(client: OpenCodeClient, wanted: RequestName): Promise<OpenRequest | undefined>;
  /** Ends the server's turns, shells and plugins. Each shell has its own process group, so only OpenCode can. */
  unload(client: OpenCodeClient, signal: AbortSignal): Promise<void>;

  readonly config: ConfigLayout;
  /** Whether a tarball or URL is installed again at every start, unless its spec names the package. */
  readonly reinstallsUnnamedSpecs: boolean;
  /** What the user does next. */
  readonly advice: { readonly afterInstall: string; readonly afterUninstall: string };
}

export interface Project {
  readonly directory: string;
  /** The environment in which OpenCode runs. */
  readonly env: Environment;
  readonly signal: AbortSignal;
}

export interface PluginState {
  readonly loaded: boolean;
  /** The names of the project's slash commands. */
  readonly commands: readonly string[];
  /** OpenCode's own words for each copy of the plugin that it did not load, if it gives any. */
  readonly errors: readonly string[];
}

export interface RequestName {
  readonly kind: "permission" | "question";
  readonly id: string;
  /** Where the session that waits is working. */
  readonly directory?: string;
}

export interface Question {
  readonly question: string;
  readonly options: readonly { readonly label: string; readonly description?: string }[];
  readonly multiple?: boolean;
}

/** A decision on a permission, or for each question the labels that were picked or the user's own words. */
export type Answer = { readonly reply: "once" | "reject" } | { readonly answers: readonly string[][] };

/** A permission request or a set of questions with which OpenCode holds up a turn. */
export interface OpenRequest {
  /** Empty for a permission request. */
  readonly questions: readonly Question[];
  reply(answer: Answer): Promise<void>;
}

/** `advice` must not quote the file: a config may hold keys, and this message may end up in a CI log. */
export function brokenConfig(file: string | undefined, advice: string): RelayError {
  const place = file ? ` in ${file}` : "";
  return new RelayError("INVALID_SETTINGS", `OpenCode cannot load its config${place}. ${advice}`);
}

import type { HubClient } from "../client/hub/client.ts";
import type { Clock } from "../contract/clock.ts";
import type { Environment, Home } from "../contract/home.ts";
import type { OpenCode } from "../plugin/opencode/opencode.ts";
import type { Toolset } from "../plugin/tools/toolset.ts";
import type { Activity } from "./sessions/activity.ts";
import type { Workspaces } from "./workspace/workspaces.ts";

/** All that a host reaches outside itself. */
export interface HostContext {
  readonly hostId: string;
  /** The real path of the directory that OpenCode has open. */
  readonly project: string;
  readonly hub: HubClient;
  readonly opencode: OpenCode;
  readonly activity: Activity;
  readonly workspaces: Workspaces;
  readonly toolset: Toolset;
  readonly clock: Clock;
  readonly home: Home;
  readonly env: Environment;
  /** The plugin's options in OpenCode's config. */
  readonly options: unknown;
}

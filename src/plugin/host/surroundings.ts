import type { Clock } from "../../contract/clock.ts";
import type { Environment, Home } from "../../contract/home.ts";
import type { HubClient } from "../../contract/hub/client.ts";
import type { OpenCode } from "../opencode/opencode.ts";
import type { Activity } from "../sessions/activity.ts";
import type { Toolset } from "../tools/toolset.ts";
import type { Workspaces } from "../workspace/workspaces.ts";

/** All that a host reaches outside itself. */
export interface Surroundings {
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

import type { HubClient } from "../client/hub/client.ts";
import type { Clock } from "../contract/clock.ts";
import type { Environment, Home } from "../contract/home.ts";
import type { Environments } from "./environment/environments.ts";
import type { Runtime } from "./runtime.ts";
import type { Containment } from "./sandbox/containment.ts";
import type { Activity } from "./sessions/activity.ts";
import type { Workspaces } from "./workspace/workspaces.ts";

/** All that a host reaches outside itself. */
export interface HostContext {
  readonly hostId: string;
  /** The real path of the directory that the user has open. */
  readonly project: string;
  readonly hub: HubClient;
  readonly runtime: Runtime;
  readonly activity: Activity;
  readonly workspaces: Workspaces;
  readonly environments: Environments;
  readonly containment: Containment;
  /** What the names of the relay's tools begin with. */
  readonly toolPrefix: string;
  readonly clock: Clock;
  readonly home: Home;
  readonly env: Environment;
  /** The settings that were given as the plugin's options. */
  readonly options: unknown;
}

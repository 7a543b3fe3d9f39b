import type { Action, Authority } from "../../contract/interventions.ts";
import type { CommandSettings } from "../../contract/runs.ts";
import type { Removal } from "../../contract/workspace.ts";
import type { EffectEvent } from "../commands.ts";
import type { WorkerReport } from "../worker/worker.ts";
import type { JobType } from "./jobs.ts";
import type { LaterLandingStatus } from "./later-landing.ts";
import type { QueueEvent } from "./queue.ts";

export interface InterventionDetails {
  by: Authority;
  targetAlias?: string;
  note?: string;
  handoffTo?: string;
  model?: string;
  interrupt?: boolean;
  deliverables?: string[];
  /** With `waive`, the failures that the user names. */
  tests?: string[];
  /** With `retry`, the settings if they have changed, or `unread` if there is no host to read them. */
  settings?: CommandSettings | "unread";
}

export type InterventionEvent = {
  [Each in Action]: { type: `intervene.${Each}` } & InterventionDetails;
}[Action];

/** Every event that a run's chart takes. */
export type RunEvent =
  | WorkerReport
  | InterventionEvent
  | QueueEvent
  | EffectEvent<JobType>
  /** A worker wrote to the manager in the room, and goes on working. */
  | { type: "question"; alias: string; text: string }
  | { type: "person.spoke" }
  | { type: "manager.deleted" }
  | { type: "host.lost" }
  | { type: "host.adopted"; awayMs: number }
  | { type: "later_landing.changed"; id: string; status: LaterLandingStatus | "stopped" }
  | { type: "undo.changed"; id: string; status: "going" | "undone" | "stopped" }
  /** With a `result`, the hub has had the worktrees removed already. */
  | { type: "cleanup"; force: boolean; result?: Removal };

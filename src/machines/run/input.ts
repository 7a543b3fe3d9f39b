import type { EarlierRun } from "../../contract/briefs.ts";
import type { Pushed } from "../../contract/pull-requests.ts";
import type { RunRequest } from "../../contract/runs.ts";
import type { Workflow } from "../../contract/workflows.ts";
import type { Workspace } from "../../contract/workspace.ts";
import type { Cooldowns } from "../worker/worker.ts";
import type { AcceptedWork } from "./accepted-work.ts";
import type { QueuePlace } from "./queue.ts";

/** What the hub creates a run with. The run keeps it. */
export interface RunInput
  extends Omit<
    RunRequest,
    "runId" | "workflow" | "landing" | "follows" | "queue" | "answers" | "pushesByDefault"
  > {
  queue?: QueuePlace;
  id: string;
  workflow: Workflow;
  roomCode: string;
  cooldowns: Cooldowns;
  /** For a later landing: the accepted run whose change it delivers. */
  parent?: Parent & { accepted: AcceptedWork };
  /** For an undo: the run whose change it takes out. */
  undoes?: string;
  follows?: Follows;
  /** The pushed branch to which it was to add when it was created. */
  continues?: Pushed;
  /** What the workers are told of the run before. */
  earlier?: EarlierRun;
  at: number;
}

/** The run that this one follows up. */
export interface Follows {
  id: string;
  /** Work that is not in the user's files, with the run that holds it and what was decided about it. */
  work?: {
    runId: string;
    workspace: Workspace;
    /** It has collided with the user's edits, and the user has been told. */
    hasCollided?: boolean;
  } & Pick<AcceptedWork, "carriedTasks" | "fixes" | "waivers" | "removedTests">;
  /** The branch that the runs before have pushed, and whether it has all of `work`. */
  pushed?: Pushed;
  isAllPushed?: boolean;
}

/** The accepted run whose change a later landing delivers. */
export interface Parent {
  id: string;
  workspace: Workspace;
  /** Its change is in the user's files, and is only to be committed. */
  inFiles?: boolean;
}

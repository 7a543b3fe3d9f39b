import type { ChartOutline } from "./dashboard.ts";
import type { RunStatus } from "./status.ts";
import type { TaskPart, TaskSummary } from "./tasks.ts";

// What the dashboard shows outside the page of one run.

export interface RunSummary
  extends Pick<
    RunStatus,
    "runId" | "task" | "status" | "state" | "outcome" | "usage" | "workflow" | "stages"
  > {
  project: string;
  startedAt: number;
  endedAt?: number;
  /** Why it waits for a user, if it does. */
  need?: string;
  /** A user let a failing check pass. */
  waived: boolean;
  /** Its branch has one. */
  hasPullRequest: boolean;
}

/** A run that has not had its turn. */
export interface QueuedRun extends Pick<RunSummary, "runId" | "task" | "project"> {
  /** From 1, in its project's queue. */
  position: number;
  isLast: boolean;
  /** A sentence. */
  waitsFor: string;
  /** No OpenCode is open for it. */
  isAway: boolean;
}

export interface RunPage {
  runs: RunSummary[];
  total: number;
  /** Runs of an earlier version are still being added. */
  isIncomplete?: boolean;
}

/** What was spent with one model on one day, which is written as 2026-03-31. */
export interface Spending {
  day: string;
  model: string;
  cost: number;
  tokens: number;
}

export interface Overview {
  needingUser: RunSummary[];
  running: RunSummary[];
  queued: QueuedRun[];
  finished: RunPage;
  /** The days that `spending` covers, the earliest first. */
  days: string[];
  spending: Spending[];
}

/** What a page watches in order to call the user. */
export interface Alerts {
  needingUser: RunSummary[];
  /** The latest first. */
  ended: RunSummary[];
}

export interface Project {
  path: string;
  /** An OpenCode that takes runs has it open. */
  isOpen: boolean;
}

export type WorkflowView = { name: string; source: string; path: string } & (
  | { description: string; stages: StageView[]; chart: ChartOutline; changesFiles: boolean }
  | { error: string }
);

export interface StageView {
  name: string;
  kind: string;
  summary: string;
  roles: string[];
  commands: readonly string[];
}

/** An A2A task with all that was said in it. Files are named, and their bytes left out. */
export interface TaskView {
  task: TaskSummary;
  messages: { role: "user" | "agent"; text: string }[];
  artifacts: (Pick<TaskPart, "mediaType"> & { name: string; text: string })[];
  latestSeq: number;
}

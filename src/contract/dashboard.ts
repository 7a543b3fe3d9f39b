import type { OperationName } from "./operations/index.ts";
import type { AttentionItem, RunStatus } from "./status.ts";

/** The operations that a signed-in page may call. Its cookie opens no other. */
export const pageOperations = [
  "team_intervene",
  "journal_events",
  "journal_snapshot",
  "room_list",
  "room_transcript",
  "task_list",
  "task_status",
] as const;
export type PageOperation = Extract<OperationName, (typeof pageOperations)[number]>;

/** Carries the secret that a page gets when it signs in. Every request but a GET needs it. */
export const SECRET_HEADER = "x-team-relay-secret";

/** As opposed to what fixes itself, and what a user has chosen, such as a pause. */
export function needsUser({ severity, suggestedAction }: AttentionItem): boolean {
  return severity !== "info" && suggestedAction !== "wait";
}

/** An actor entered a state at this position of the journal, and stayed until its next mark. */
export interface Mark {
  seq: number;
  at: number;
  state: string;
}

export interface Track {
  /** Absent for the run itself. */
  alias?: string;
  marks: Mark[];
}

/** A run at one position of its journal. The tracks always cover the whole run. */
export interface RunView {
  status: RunStatus;
  seq: number;
  at: number;
  latestSeq: number;
  tracks: Track[];
}

/** A run at an earlier position of its journal. */
export interface PastRunView extends Pick<RunView, "seq" | "at"> {
  /** Dotted, as it was then. */
  state: string;
  /** Null where only the state is known: 0.1.0 stored no past contexts, and not all can be rebuilt. */
  status: RunStatus | null;
}

export interface Patch {
  text: string;
  /** The file is longer than `text`. */
  cut: boolean;
}

/** What a chart's definition says about its shape. States are named by their dotted paths. */
export interface ChartOutline {
  initial: string;
  states: StateOutline[];
  transitions: TransitionOutline[];
}

export interface TransitionOutline {
  /** Empty for a transition that any state can take. */
  from: string;
  to: string;
  /** Its event, or else its guard. */
  label: string;
  /** Set on the edge that an outcome of a stage takes. */
  outcome?: string;
}

export interface StateOutline {
  path: string;
  name: string;
  initial?: string;
  isEnd: boolean;
  states: StateOutline[];
}

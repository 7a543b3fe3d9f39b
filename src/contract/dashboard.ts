import type { Evidence, FailureBefore } from "./checks.ts";
import type { ClusterWorker } from "./cluster.ts";
import type { OperationName } from "./operations/index.ts";
import type { AttentionItem, RunStatus } from "./status.ts";
import type { CandidateFigures } from "./trials.ts";
import type { Usage } from "./usage.ts";
import type { ChangedFile, Changes } from "./workspace.ts";

/** The operations that a signed-in page may call. Its cookie opens no other. */
export const pageOperations = [
  "team_intervene",
  "permission_reply",
  "journal_events",
  "journal_snapshot",
  "queue_move",
  "queue_remove",
  "room_list",
  "room_transcript",
  "task_list",
  "task_status",
] as const;
export type PageOperation = Extract<OperationName, (typeof pageOperations)[number]>;

/** Carries the secret that a page gets when it signs in. Every request but a GET needs it. */
export const SECRET_HEADER = "x-team-relay-secret";

/** Whether a user must act. False for what fixes itself, and for what a user has chosen, such as a pause. */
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

/** The name under which the feed of changes tells that a run's workers have made tool calls. */
export function workStream(runId: string): string {
  return `work:${runId}`;
}

/** One verdict of one reviewer. */
export interface Review {
  /** From 0, for the work as it was first handed in. */
  round: number;
  role: string;
  accepts: boolean;
  note: string;
  findings: string[];
}

export interface CandidateView {
  label: string;
  state: "open" | "dropped" | "won";
  why?: string;
  worker?: string;
  model?: string;
  usage?: Usage;
  figures?: CandidateFigures;
}

export interface RunEvidence {
  /** How the change's tests do on the old code. */
  tests?: Evidence;
  /** A tester's tests, as they failed before the fix. */
  reproduced: FailureBefore[];
  reviews: Review[];
  candidates: CandidateView[];
}

/** What the page shows of a run besides its status. */
export interface RunRecord {
  /** Once it is over: why it ended, and where its change is. */
  summary?: string;
  evidence: RunEvidence;
  /** How often each edge of its chart was taken, by `<stage> <outcome>`. */
  outcomes: Record<string, number>;
}

/** A way to land a change, or to take it out, and the run that holds the change now. */
export interface Delivery {
  form: "apply" | "commit" | "pr" | "undo";
  parentRunId: string;
}

/** A run at one position of its journal. The tracks always cover the whole run. */
export interface RunView extends RunRecord {
  status: RunStatus;
  seq: number;
  at: number;
  latestSeq: number;
  tracks: Track[];
  deliveries: Delivery[];
  /** The change as it was last checked, while the status has none because the work is changing. */
  lastChecked?: Changes;
}

/** A run at an earlier position of its journal. */
export interface PastRunView extends Pick<RunView, "seq" | "at">, Partial<RunRecord> {
  /** Dotted, as it was then. */
  state: string;
  /** Null where only the state is known: 0.1.0 stored no past contexts, and not all can be rebuilt. */
  status: RunStatus | null;
}

/** A page of the files in a change. */
export interface FilePage {
  /** `index` is a file's place in the whole change. */
  files: (ChangedFile & { index: number })[];
  /** How many match the filter. */
  total: number;
  /** The patch has more files than can be shown. */
  cut: boolean;
}

export interface DiffLine {
  kind: "added" | "removed" | "same" | "remark";
  /** In the new file, or in the old one for a line that was removed. */
  number?: number;
  /** Without its sign. */
  text: string;
}

/** A page of one file's diff. */
export interface FileDiff {
  path: string;
  lines: DiffLine[];
  offset: number;
  total: number;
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

/** The cluster's workers, and a page of its runs, the newest first. */
export interface ClusterView {
  /** Absent if the hub has no cluster. */
  name?: string;
  workers: ClusterWorker[];
  runs: Pick<RunStatus, "runId" | "task" | "status" | "state" | "outcome" | "usage" | "remote">[];
  total: number;
}

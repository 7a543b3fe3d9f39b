import type { Brief, EarlierRun, Feedback, Note } from "../../contract/briefs.ts";
import type { CheckReport, CheckResult, Evidence } from "../../contract/checks.ts";
import type { Review } from "../../contract/dashboard.ts";
import type { EffectType } from "../../contract/effects.ts";
import type { Action, Authority } from "../../contract/interventions.ts";
import type { Committing, Confirmation, Landing, Undoing } from "../../contract/landing.ts";
import type { Pushed } from "../../contract/pull-requests.ts";
import type { Budget, CommandSettings, RunRequest } from "../../contract/runs.ts";
import type { PlanStep, RemovedTest, SignalOf } from "../../contract/signals.ts";
import type { InterventionOutcome } from "../../contract/status.ts";
import type { CandidateFigures, CandidateReport, Reproduction } from "../../contract/trials.ts";
import type { Usage } from "../../contract/usage.ts";
import type { HandInKind, Workflow } from "../../contract/workflows.ts";
import type { CommandResult, Removal, TreeComparison, Workspace } from "../../contract/workspace.ts";
import type { EffectEvent, Stamped } from "../commands.ts";
import { vocabularyOf } from "../vocabulary.ts";
import type { Assignment, Cooldowns, WorkerReport, WorkerSummary } from "../worker/worker.ts";
import { importedWork } from "./imported-work.ts";
import type { QueueEvent, QueuePlace } from "./queue.ts";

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
  work?: { runId: string; workspace: Workspace } & Pick<
    AcceptedWork,
    "carriedTasks" | "fixes" | "waivers" | "removedTests"
  >;
  /** The branch that the runs before have pushed, and whether it has all of `work`. */
  pushed?: Pushed;
  isAllPushed?: boolean;
}

interface Parent {
  id: string;
  workspace: Workspace;
  /** Its change is in the user's files, and is only to be committed. */
  inFiles?: boolean;
}

/** What a later landing has made of a change. */
export type Delivery = Landing["status"] | "committed" | "going";

/** A place in the team. Workers come and go; the slot keeps the directory and the assignment. */
export interface Slot {
  role: string;
  handIn: HandInKind;
  /** From 1, which also holds the merged tree. Null for the copy that is read before anything has changed. */
  worktree: number | null;
  directory: string | null;
  worker: string | null;
  /** It has had a worker, so the next is hired only when there is work. */
  staffed: boolean;
  assignment: Assignment | null;
  /** The worker has been told the assignment. */
  handed: boolean;
  /** What an intervention wants the next worker to be told, and to run on. */
  notes: Note[];
  model?: string;
}

/** A worker, as the run knows it. */
export interface Member extends WorkerSummary {
  alias: string;
  role: string;
  retired: boolean;
  pausedBy: Authority | null;
  /** The last generation whose stall was announced. */
  stalledIn: number;
}

export interface Step extends PlanStep {
  state: "waiting" | "opening" | "working" | "handed_in" | "merged";
  worktree: number | null;
  worker: string | null;
  note: string;
  /** How often it was handed in with no file changed, and how often with a conflict. */
  emptyHandIns: number;
  conflicts: number;
  unchanged: boolean;
  newFilesShown?: boolean;
  /** It stands for the whole task, since there is no plan. */
  unplanned?: boolean;
  /** Set on a round of rework, which is scheduled like a step of the plan. */
  rework?: Brief;
  /** The model for its worker, where that is not the role's. */
  model?: string;
  /** Its worker is still to be replaced by a stronger one. */
  escalates?: boolean;
  /** It is a tester's. Once it is merged, `files` are those that it changed. */
  writesTests?: boolean;
  /** What an implementer objected to the tests, which this step of the tester answers. */
  dispute?: string;
  /** The locked files whose edits were undone. */
  reverted?: string[];
  candidate?: Candidate;
}

/** One of several tries at the task. */
export interface Candidate {
  label: string;
  state: "open" | "dropped" | "won";
  /** What spoke against it, as a sentence. */
  why?: string;
  usage?: Usage;
  figures?: CandidateFigures;
}

/** The tests that a tester has written for the fault. */
export interface Tests {
  /** No implementer can change these. */
  files: string[];
  result: Reproduction | null;
  /** Whether `result` is about the tester's latest work. */
  isCurrent: boolean;
  gaveUp: boolean;
  /** Why an implementer thinks that one is wrong, until the tester has answered. */
  dispute?: string;
}

export type JobType = Exclude<
  EffectType,
  `${"session" | "pull_request"}.${string}` | "toast.show" | "run.launch"
>;

/** An effect whose outcome the run awaits. */
export interface Job {
  key: string;
  type: JobType;
  worktree: number | null;
  /** The stage that takes its result. Null where the run itself does. */
  stage: string | null;
  halted: boolean;
}

export type Verdict = SignalOf<"verdict"> & { role: string };

/** What a stage has found since it last began. */
export interface StageResult {
  /** Null until it is decided. */
  outcome: string | null;
  /** The tree that it judged, and the revision of the work at that time. */
  tree: string | null;
  revision: number;
  /** What it hands in, for the briefs of later stages. */
  text: string;
  checks: CheckResult[] | null;
  evidence?: Evidence;
  verdicts: Verdict[];
}

/** The user's leave for one failure, or for one test to go. */
export interface Waiver {
  name: string;
  /** The check in which they saw it. Without one, they typed the name, and a part of it will do. */
  command?: string;
}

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

/** The work and all that was decided about it. A later landing takes this over from its parent. */
export interface AcceptedWork {
  amendments?: Note[];
  /** The tasks of the earlier runs whose work is a part of this one's change, oldest first. */
  carriedTasks?: string[];
  plan: { note: string; steps: PlanStep[]; approved: boolean; adopted: boolean } | null;
  steps: Step[];
  /** A worker or a command has been let at the files. */
  edited: boolean;
  /** Rises whenever the work may change, which voids every verdict. A clean merge with the user's edits leaves it. */
  revision: number;
  /** By the stage's name. */
  results: Record<string, StageResult>;
  /** It has met the user's later edits or their directory, so it lands only when checked, whatever the workflow says. */
  needsCheck?: boolean;

  /** The checks on the starting tree, and how the failing ones did in the user's own tree. */
  baseline: { checks: CheckResult[]; inProject: CheckResult[] | null } | null;
  /** The tests and checks that fail at the start and that the task is to fix, as somebody named them. */
  fixes: string[];
  waivers: Waiver[];
  /** The commands that the user would not allow, and that never run. */
  skipped: string[];
  /** The missing and unproven tests for which the work has gone back once. */
  testsSentBack: string[];
  removedTests: RemovedTest[];

  reproduction?: Tests;
  /** Set once the latest candidates have been checked. The winner goes by its worktree. */
  selection?: { reports: CandidateReport[]; winner: number | null; reason: string };
  escalations?: { role: string; model: string; round: number }[];
  /** The latest that a worker gave. */
  commitMessage?: string;
}

export interface Run extends Omit<RunInput, "at" | "parent" | "unhosted">, AcceptedWork {
  parent?: Parent;
  /** The run that is delivering this one's change, or has taken it over. */
  laterLanding?: { id: string; status: Delivery };
  /** The run that is taking this one's change out of the user's files, or has done so. */
  undo?: { id: string; status: "going" | "undone" };
  /** The fingerprint of the checks and setup before the run adopted or dropped any. A run of 0.1.0 has none. */
  commandsAsRead?: string;
  serial: number;
  startedAt: number;
  /** `report` is set for a run that 0.1.0 ended, which keeps that version's words. */
  end: { outcome: "accepted" | "canceled" | "failed"; reason: string; at: number; report?: string } | null;

  workspace: Workspace | null;
  /** The user has fixed their tree, so the workspace is to be made anew. */
  workspaceIsStale: boolean;
  jobs: Job[];
  slots: Slot[];
  members: Member[];

  /** The stage that it is in, or goes back to after a blocker or a pause. Null before the first. */
  stage: string | null;
  /** The stage to which an amendment has sent the work, until the run is there. */
  goingBackTo?: string;
  /** No implementer has yet been asked to bring the whole change in line with the last amendment. */
  amendmentIsOpen?: boolean;
  round: number;
  maxRounds: number;
  /** Why the work was last sent back, until a stage takes that up. */
  feedback: Feedback | null;
  /** The branch's tip. Null while the work is changing. */
  change: Pick<CheckReport, "tree" | "changes"> | null;
  answer: string | null;
  askedAboutFailing: boolean;
  /** What each reviewing role last asked for. */
  findings: { role: string; findings: string[] }[];
  /** The latest verdicts, also on work that has changed since. */
  reviews?: Review[];
  /** How often each stage has ended in each way, by `<stage> <outcome>`. */
  outcomes?: Record<string, number>;
  comparison: TreeComparison | null;
  /** The files that changed under each review that did not count. */
  treeChanges: string[][];
  /** Such files, if a check has restored them before the gate could see them. */
  changedUnderReview?: string[];
  /** How often the user's tree has moved under this revision. */
  moves: number;
  /** The files that changed there during the run, and with which the change merged cleanly. */
  movedFiles?: string[];
  landing: Landing | null;
  confirmation: Confirmation | null;
  /** The latest refusal by one of the user's commit hooks, and how often they have rewritten files since. */
  hookRefusal?: CheckResult;
  hookRewrites?: number;
  committing?: Committing;
  undoing?: Undoing;
  /** Why it was canceled in the middle of the confirmation, which first has to stop. */
  stopping: string | null;
  removal: { force: boolean; result: Removal | null } | null;

  setupFailure: CommandResult | null;
  fault: string | null;
  hostAway: boolean;
  /** Its workers have been held up for so short a time that a queue still waits for it. */
  justBlocked?: boolean;
  pause: { by: Authority; reason: string; since?: number } | null;
  /** How long its earlier pauses took. */
  pausedMs?: number;
  /** Workers and commands are being held for a pause or a budget. */
  suspended: boolean;

  budget: Budget;
  clock: { activeMs: number; since: number };
  /** What the manager's model has done, and how often it was woken, since the user last spoke. */
  managerMoves: number;
  managerWakes: number;
  interventions: (InterventionOutcome & { assignmentId?: string })[];
  /** The blockers that the user has been told of. */
  announced: string[];
}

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
  | { type: "later_landing.changed"; id: string; status: Delivery | "stopped" }
  | { type: "undo.changed"; id: string; status: "going" | "undone" | "stopped" }
  | { type: "cleanup"; force: boolean };

export const { act, actOn, when, whenOn } = vocabularyOf<Run, Stamped<RunEvent>>();

export function acceptedWorkOf(run: AcceptedWork): AcceptedWork {
  const { plan, steps, edited, revision, results, baseline, fixes, waivers, skipped } = run;
  const { needsCheck, testsSentBack, removedTests, reproduction, selection, escalations } = run;
  return {
    amendments: run.amendments,
    carriedTasks: run.carriedTasks,
    plan,
    steps,
    edited,
    revision,
    results,
    needsCheck,
    baseline,
    fixes,
    waivers,
    skipped,
    testsSentBack,
    removedTests,
    reproduction,
    selection,
    escalations,
    commitMessage: run.commitMessage,
  };
}

export function newRun({ at, parent, unhosted = false, ...input }: RunInput, slots: Slot[]): Run {
  return {
    ...input,
    plan: null,
    steps: [],
    edited: false,
    revision: 0,
    results: {},
    baseline: null,
    fixes: [],
    waivers: [],
    skipped: [],
    testsSentBack: [],
    removedTests: [],
    ...(parent && {
      ...parent.accepted,
      parent: { id: parent.id, workspace: parent.workspace, inFiles: parent.inFiles },
    }),
    ...(input.imports && importedWork(input.imports, input.workflow)),
    commandsAsRead: fingerprintOf(input.settings),
    serial: 0,
    startedAt: at,
    end: null,
    workspace: null,
    workspaceIsStale: false,
    jobs: [],
    // A later landing seldom needs a worker, so it hires none ahead of the work.
    slots: slots.map((slot) => ({ ...slot, staffed: landsLater({ ...input, parent }) })),
    members: [],
    stage: null,
    round: 0,
    maxRounds: input.settings.maxRounds,
    feedback: null,
    change: null,
    answer: null,
    askedAboutFailing: false,
    findings: [],
    comparison: null,
    treeChanges: [],
    moves: 0,
    landing: null,
    confirmation: null,
    stopping: null,
    removal: null,
    setupFailure: null,
    fault: null,
    hostAway: unhosted,
    pause: null,
    suspended: false,
    budget: input.settings.budget,
    clock: { activeMs: 0, since: at },
    managerMoves: 0,
    managerWakes: 0,
    interventions: [],
    announced: [],
  };
}

/** Whether the run only delivers a change that another has made. */
export function landsLater({ parent, imports }: Pick<Run, "parent" | "imports">): boolean {
  return parent !== undefined || imports !== undefined;
}

export function fingerprintOf(settings: Omit<CommandSettings, "unapproved">): string {
  const { checks, trialChecks = [], checkTimeout, setup, carry } = settings;
  return JSON.stringify([checks, trialChecks, checkTimeout, setup, carry]);
}

/** Notes that the files are about to change, so that no check or verdict counts any longer. */
export function beginRevision(run: Run): void {
  run.revision += 1;
  run.change = null;
  run.moves = 0;
  run.changedUnderReview = undefined;
}

/** The result of a stage that has begun. */
export function resultOf(run: Run, { name }: { name: string }): StageResult {
  const result = run.results[name];
  if (!result) throw new Error(`${run.id} has not begun the stage ${name}.`);
  return result;
}

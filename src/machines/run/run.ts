import type { Brief, Note } from "../../contract/briefs.ts";
import type { CheckReport } from "../../contract/checks.ts";
import type { EffectType } from "../../contract/effects.ts";
import type { Action, Authority } from "../../contract/interventions.ts";
import type { Landing } from "../../contract/landing.ts";
import type { Role } from "../../contract/roles.ts";
import type { Budget, RunRequest } from "../../contract/runs.ts";
import type { PlanStep, SignalOf } from "../../contract/signals.ts";
import type { InterventionOutcome } from "../../contract/status.ts";
import type { CommandResult, Removal, TreeComparison, Workspace } from "../../contract/workspace.ts";
import type { EffectEvent, Stamped } from "../commands.ts";
import { vocabularyOf } from "../vocabulary.ts";
import type { Assignment, Cooldowns, WorkerReport, WorkerSummary } from "../worker/worker.ts";

export interface RunInput extends Omit<RunRequest, "runId"> {
  id: string;
  roomCode: string;
  cooldowns: Cooldowns;
  at: number;
}

/** A place in the team. Workers come and go; the seat keeps the directory and the assignment. */
export interface Seat {
  role: Role;
  /** An implementer's lane, from 1. Lane 1 also holds the merged tree. */
  lane: number | null;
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
  role: Role;
  retired: boolean;
  pausedBy: Authority | null;
  /** The last generation whose stall was announced. */
  stalledIn: number;
}

export interface Step extends PlanStep {
  state: "waiting" | "opening" | "working" | "handed_in" | "merged";
  lane: number | null;
  worker: string | null;
  note: string;
  /** How often it was handed in with no file changed, and how often with a conflict. */
  emptyHandIns: number;
  conflicts: number;
  unchanged: boolean;
  /** Set on a round of rework, which is scheduled like a step of the plan. */
  rework?: Brief;
}

export type JobType = Exclude<
  EffectType,
  `session.${string}` | "toast.show" | "run.launch" | "command.run" | "workspace.confirm" | "settings.read"
>;

/** An effect whose outcome the run awaits. */
export interface Job {
  key: string;
  type: JobType;
  lane: number | null;
  halted: boolean;
}

export interface Intervention {
  by: Authority;
  targetAlias?: string;
  note?: string;
  handoffTo?: string;
  model?: string;
  interrupt?: boolean;
  deliverables?: string[];
}

export type InterventionEvent = { [Each in Action]: { type: `intervene.${Each}` } & Intervention }[Action];

export interface Run extends Omit<RunInput, "at"> {
  serial: number;
  startedAt: number;
  end: { outcome: "accepted" | "canceled" | "failed"; reason: string; at: number } | null;

  workspace: Workspace | null;
  /** The person has mended their tree, so the workspace is to be made anew. */
  workspaceIsStale: boolean;
  jobs: Job[];
  seats: Seat[];
  members: Member[];

  plan: { note: string; steps: PlanStep[]; approved: boolean } | null;
  /** The checks on the starting tree, and how the failing ones did in the user's own tree. */
  baseline: { checks: CommandResult[]; inProject: CommandResult[] | null } | null;
  /** Checks that fail at the start and that the task is to mend. */
  fixes: string[];
  askedAboutFailing: boolean;
  waived: string[];

  steps: Step[];
  round: number;
  maxRounds: number;
  inspection: CheckReport | null;
  review: (SignalOf<"verdict"> & { tree: string }) | null;
  earlierFindings: string[];
  comparison: TreeComparison | null;
  /** The files that changed under each review that did not count. */
  treeChanges: string[][];
  landing: Landing | null;
  removal: { force: boolean; result: Removal | null } | null;

  setupFailure: CommandResult | null;
  fault: string | null;
  hostAway: boolean;
  pause: { by: Authority; reason: string } | null;
  /** Workers and commands are being held for a pause or a budget. */
  suspended: boolean;

  budget: Budget;
  clock: { activeMs: number; since: number };
  /** What the manager's model has done, and how often it was woken, since a person last spoke. */
  managerMoves: number;
  managerWakes: number;
  interventions: (InterventionOutcome & { assignmentId?: string })[];
  /** The blocks that the person has been told of. */
  announced: string[];
}

export type RunEvent =
  | WorkerReport
  | InterventionEvent
  | EffectEvent<JobType>
  /** A worker wrote to the manager in the room, and goes on working. */
  | { type: "question"; alias: string; text: string }
  | { type: "person.spoke" }
  | { type: "manager.deleted" }
  | { type: "host.lost" }
  | { type: "host.adopted"; awayMs: number }
  | { type: "cleanup"; force: boolean };

export const { act, actOn, when, whenOn } = vocabularyOf<Run, Stamped<RunEvent>>();

export function newSeat(role: Role, lane: number | null, directory: string | null): Seat {
  return { role, lane, directory, worker: null, staffed: false, assignment: null, handed: false, notes: [] };
}

export function newRun({ at, ...input }: RunInput): Run {
  return {
    ...input,
    serial: 0,
    startedAt: at,
    end: null,
    workspace: null,
    workspaceIsStale: false,
    jobs: [],
    // An isolated run gives the planner another directory before it hires one.
    seats: [
      newSeat("planner", null, input.project),
      newSeat("implementer", 1, null),
      newSeat("reviewer", null, null),
    ],
    members: [],
    plan: null,
    baseline: null,
    fixes: [],
    askedAboutFailing: false,
    waived: [],
    steps: [],
    round: 0,
    maxRounds: input.settings.maxRounds,
    inspection: null,
    review: null,
    earlierFindings: [],
    comparison: null,
    treeChanges: [],
    landing: null,
    removal: null,
    setupFailure: null,
    fault: null,
    hostAway: false,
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

import type { Feedback } from "../../contract/briefs.ts";
import type { CheckReport, CheckResult } from "../../contract/checks.ts";
import type { Review } from "../../contract/dashboard.ts";
import type { Authority } from "../../contract/interventions.ts";
import type { Committing, Confirmation, Landing, Undoing } from "../../contract/landing.ts";
import type { Budget } from "../../contract/runs.ts";
import type { InterventionOutcome } from "../../contract/status.ts";
import type { CommandResult, Removal, TreeComparison, Workspace } from "../../contract/workspace.ts";
import type { Stamped } from "../commands.ts";
import { vocabularyOf } from "../vocabulary.ts";
import type { AcceptedWork, StageResult } from "./accepted-work.ts";
import type { RunEvent } from "./events.ts";
import type { Parent, RunInput } from "./input.ts";
import type { Job } from "./jobs.ts";
import type { LaterLandingStatus } from "./later-landing.ts";
import type { Member, Slot } from "./slots.ts";

/** The context of a run's chart. It is stored, so a change to a field needs an upgrade. */
export interface Run extends Omit<RunInput, "at" | "parent" | "unhosted">, AcceptedWork {
  parent?: Parent;
  /** The run that is delivering this one's change, or has taken it over. */
  laterLanding?: { id: string; status: LaterLandingStatus };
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
  /** Its workers were blocked only just now, so the queue still waits for it. */
  justBlocked?: boolean;
  pause: { by: Authority; reason: string; since?: number } | null;
  /** How long its earlier pauses took. */
  pausedMs?: number;
  /** Workers and commands are being held for a pause or a budget. */
  suspended: boolean;

  budget: Budget;
  clock: { activeMs: number; since: number };
  /** How often the manager's model has intervened, and how often it was woken, since the user last spoke. */
  managerMoves: number;
  managerWakes: number;
  interventions: (InterventionOutcome & { assignmentId?: string })[];
  /** The blockers that the user has been told of. */
  announced: string[];
}

export const { act, actOn, when, whenOn } = vocabularyOf<Run, Stamped<RunEvent>>();

/** Whether the run only delivers a change that another has made. */
export function landsLater({ parent, imports }: Pick<Run, "parent" | "imports">): boolean {
  return parent !== undefined || imports !== undefined;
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

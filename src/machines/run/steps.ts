import type { Brief, StepNote } from "../../contract/briefs.ts";
import type { PlanStep } from "../../contract/signals.ts";
import type { Candidate } from "./candidates.ts";
import type { Run } from "./run.ts";
import { findSlot, isHeldUp, memberOf } from "./slots.ts";

// Scheduling steps over the worktrees.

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

export function newStep(step: PlanStep): Step {
  return {
    ...step,
    state: "waiting",
    worktree: null,
    worker: null,
    note: "",
    emptyHandIns: 0,
    conflicts: 0,
    unchanged: false,
  };
}

export function noteOn({
  title,
  instructions,
  note,
  unchanged,
  writesTests,
  dispute,
  files,
}: Step): StepNote {
  const answer = files.length > 0 ? "changed" : "stood_by";
  return { title, instructions, note, unchanged, ...(writesTests && { tester: dispute ? answer : "wrote" }) };
}

/** The steps that say more than the plan's note. A plan in plain text is one step that repeats it. */
export function ownStepsOf(plan: Run["plan"]): PlanStep[] {
  return plan?.steps.filter(({ instructions }) => instructions !== plan.note) ?? [];
}

/** All but the candidates that have lost, or may still lose. */
export function countedSteps({ steps }: Run): Step[] {
  return steps.filter(({ candidate }) => !candidate || candidate.state === "won");
}

/** Rework stays with the worker that knows the change. Only the first worktree can show a conflict. */
export function reworkWorktree(run: Run, { rework }: Step): number {
  return rework?.kind === "rework" && rework.conflict ? 1 : (run.selection?.winner ?? 1);
}

export function stepInWorktree(run: Run, worktree: number | null): Step | undefined {
  return run.steps.find((step) => step.worktree === worktree && isUnderWay(step));
}

/** A step whose dependencies are merged and whose files nobody is editing, with a worktree that is free for it. */
export function nextStart(run: Run, role: string): { step: Step; worktree: number } | undefined {
  const unmerged = run.steps.filter(({ state }) => state !== "merged");
  const underWay = run.steps.filter(isUnderWay);
  const step = unmerged.find(
    (each) =>
      each.state === "waiting" &&
      !unmerged.some(({ id }) => each.dependsOn.includes(id)) &&
      !underWay.some((other) => shareFiles(each, other)),
  );
  const worktree = step && worktreeFor(run, step, role);
  return step && worktree ? { step, worktree } : undefined;
}

/** All that the task and the plan say, in which a new file may be named. */
export function plannedText({ task, plan, steps }: Run): string {
  return [task, plan?.note, ...steps.flatMap(({ instructions, files }) => [instructions, ...files])].join(
    "\n",
  );
}

function isUnderWay({ state }: Step): boolean {
  return state !== "waiting" && state !== "merged";
}

/** A chain of steps stays in one worktree, which is already set up and whose worker knows the earlier steps. */
function worktreeFor(run: Run, step: Step, role: string): number | undefined {
  if (step.candidate) return step.worktree ?? undefined;
  if (step.rework) return reworkWorktree(run, step);
  if (step.writesTests) return 1;
  const width = run.workspace?.mode === "worktree" ? run.settings.maxParallel : 1;
  const free = Array.from({ length: width }, (_, index) => index + 1).filter(
    (worktree) => !stepInWorktree(run, worktree),
  );
  const willing = free.filter(
    (worktree) => !isHeldUp(memberOf(run, findSlot(run.slots, { role, handIn: "work", worktree })?.worker)),
  );
  const chained = willing.find((worktree) =>
    run.steps.some((other) => other.worktree === worktree && step.dependsOn.includes(other.id)),
  );
  return chained ?? willing[0] ?? free[0];
}

function shareFiles(one: Step, other: Step): boolean {
  const contains = (folder: string, path: string): boolean =>
    `${path}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
  return one.files.some((a) => other.files.some((b) => contains(a, b) || contains(b, a)));
}

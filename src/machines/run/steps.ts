import type { Brief, FollowUp, StepNote } from "../../contract/briefs.ts";
import type { PlanStep, SignalOf } from "../../contract/signals.ts";
import { listed, oneLine } from "../../contract/text.ts";
import { finishJob, mayStart, startJob, workspaceOf } from "./jobs.ts";
import { mayOpenLane, openLane } from "./preparation.ts";
import { act, actOn, newSeat, type Run, type Seat, type Step, when } from "./run.ts";
import { assign, isHeldUp, memberOf, seatOf } from "./seats.ts";

// Scheduling the plan's steps over the lanes, and merging them one at a time.

const MAX_CONFLICTS = 3;

export const guards = {
  stepCanStart: when((run) => nextStart(run) !== undefined),
  laneIsDue: when((run) => laneToOpen(run) !== undefined),
  mergeIsDue: when(
    (run) => run.steps.some(({ state }) => state === "handed_in") && mayStart(run, "lane.merge"),
  ),
  allStepsMerged: when((run) => run.steps.every(({ state }) => state === "merged")),
};

export const actions = {
  adoptPlan: act((run) => {
    if (run.steps.length === 0) run.steps = (run.plan?.steps ?? []).map(newStep);
  }),

  startStep: act((run) => {
    const start = nextStart(run);
    if (!start) return;
    const { step, lane } = start;
    if (!run.seats.some((seat) => seat.lane === lane)) run.seats.push(newSeat("implementer", lane, null));
    Object.assign(step, { state: "opening", lane });
  }),

  /** Also for a lane that exists: opening brings it up to what has been merged. */
  openStepLane: act((run, out) => {
    const lane = laneToOpen(run);
    if (lane) openLane(run, out, lane);
  }),

  assignOpenedStep: actOn("lane.open.done", (run, { key, result }) => {
    const step = stepInLane(run, run.jobs.find((job) => job.key === key)?.lane);
    if (step?.state === "opening" && result.status === "open") assignStep(run, step);
  }),

  mergeStep: act((run, out) => {
    const step = run.steps.find(({ state }) => state === "handed_in");
    if (!step?.lane) return;
    startJob(run, out, "lane.merge", {
      workspace: workspaceOf(run),
      lane: step.lane,
      message: oneLine(step.title, 72),
    });
  }),

  takeMerge: actOn("lane.merge.done", (run, { key, result }) => {
    const step = stepInLane(run, finishJob(run, key)?.lane);
    if (!step) return;
    if (result.status === "conflict" || result.status === "restored")
      return returnStep(run, step, result.status, result.files);
    if (result.status === "unchanged" && step.emptyHandIns++ === 0)
      return assignStep(run, step, { kind: "unchanged" });
    if (run.workspace && result.status === "merged" && result.takeCommand)
      run.workspace.takeCommand = result.takeCommand;
    step.state = "merged";
    step.unchanged = result.status === "unchanged";
  }),
};

export function newStep(step: PlanStep): Step {
  return {
    ...step,
    state: "waiting",
    lane: null,
    worker: null,
    note: "",
    emptyHandIns: 0,
    conflicts: 0,
    unchanged: false,
  };
}

export function takeWork(
  run: Run,
  seat: Seat,
  { note, evidence = [], deliverables = [] }: SignalOf<"work">,
): void {
  const step = stepInLane(run, seat.lane);
  if (!step) return;
  const delivered = deliverables.length > 0 ? [`Deliverables: ${deliverables.join(", ")}`] : [];
  Object.assign(step, {
    state: "handed_in",
    worker: seat.worker,
    note: [note, ...evidence, ...delivered].join("\n").trim(),
  });
}

export function noteOn({ title, instructions, note, unchanged }: Step): StepNote {
  return { title, instructions, note, unchanged };
}

function returnStep(run: Run, step: Step, kind: "conflict" | "restored", files: string[]): void {
  step.conflicts += 1;
  if (step.conflicts <= MAX_CONFLICTS) {
    assignStep(run, step, { kind, files });
    return;
  }
  step.conflicts = 0;
  const where = seatOf(run, step.lane ?? 1).directory;
  const trouble = kind === "conflict" ? "has conflicts" : "undoes your uncommitted work";
  run.fault = `Step "${oneLine(step.title, 80)}" still ${trouble} in ${listed(files)} after ${MAX_CONFLICTS} tries. Its worktree is ${where}.`;
}

function assignStep(run: Run, step: Step, followUp?: FollowUp): void {
  step.state = "working";
  const id = `step-${run.steps.indexOf(step) + 1}`;
  assign(seatOf(run, step.lane ?? 1), { id, brief: step.rework ?? briefFor(run, step), followUp });
}

function briefFor(run: Run, step: Step): Brief {
  const { id, title, instructions, dependsOn, files } = step;
  return {
    kind: "implement",
    task: run.task,
    plan: run.plan?.note === instructions ? "" : (run.plan?.note ?? ""),
    step: { id, title, instructions, dependsOn, files },
    otherSteps: run.steps.filter((other) => other !== step).map((other) => other.title),
    buildsOn: run.steps.filter((other) => dependsOn.includes(other.id)).map(noteOn),
    checks: run.settings.checks,
    envFiles: run.settings.envFiles,
  };
}

function isUnderWay({ state }: Step): boolean {
  return state !== "waiting" && state !== "merged";
}

function stepInLane(run: Run, lane: number | null | undefined): Step | undefined {
  return run.steps.find((step) => step.lane === lane && isUnderWay(step));
}

function laneToOpen(run: Run): number | undefined {
  return (
    run.steps.find(({ state, lane }) => state === "opening" && lane && mayOpenLane(run, lane))?.lane ??
    undefined
  );
}

function nextStart(run: Run): { step: Step; lane: number } | undefined {
  const merged = new Set(run.steps.filter(({ state }) => state === "merged").map(({ id }) => id));
  const underWay = run.steps.filter(isUnderWay);
  const step = run.steps.find(
    (each) =>
      each.state === "waiting" &&
      each.dependsOn.every((id) => merged.has(id)) &&
      !underWay.some((other) => shareFiles(each, other)),
  );
  if (!step) return undefined;
  const lane = laneFor(run, step, underWay);
  return lane === undefined ? undefined : { step, lane };
}

/** A chain of steps stays in one lane, whose worktree is set up and whose worker knows the story. */
function laneFor(run: Run, step: Step, underWay: Step[]): number | undefined {
  if (step.rework) return 1;
  const width = run.workspace?.mode === "worktree" ? run.settings.maxParallel : 1;
  const free = Array.from({ length: width }, (_, index) => index + 1).filter(
    (lane) => !underWay.some((other) => other.lane === lane),
  );
  const willing = free.filter(
    (lane) => !isHeldUp(memberOf(run, run.seats.find((seat) => seat.lane === lane)?.worker)),
  );
  const chained = willing.find((lane) =>
    run.steps.some((other) => other.lane === lane && step.dependsOn.includes(other.id)),
  );
  return chained ?? willing[0] ?? free[0];
}

function shareFiles(one: Step, other: Step): boolean {
  const contains = (folder: string, path: string): boolean =>
    `${path}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
  return one.files.some((a) => other.files.some((b) => contains(a, b) || contains(b, a)));
}

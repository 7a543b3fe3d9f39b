import type { Effect, EffectInput } from "../../contract/effects.ts";
import type { Workspace } from "../../contract/workspace.ts";
import type { Outputs } from "../commands.ts";
import { actOn, type Job, type JobType, type Run, when, whenOn } from "./run.ts";

// The git work and the commands that a run has its host do.

const jobNames: Record<JobType, string> = {
  "workspace.open": "Taking a snapshot of the project",
  "lane.open": "Preparing a worktree",
  "lane.merge": "Merging a step",
  "checks.run": "Running the checks",
  "checks.run_in_project": "Running the checks in the project",
  "tree.compare": "Reading the reviewed tree",
  "workspace.land": "Landing the change",
  "workspace.remove": "Removing the worktrees",
};

/** These can be stopped halfway and simply run again. The rest are short, and are left to finish. */
const haltable: JobType[] = ["lane.open", "checks.run", "checks.run_in_project", "tree.compare"];

const outcomes = [
  "workspace.open.done",
  "lane.open.done",
  "lane.merge.done",
  "checks.run.done",
  "checks.run_in_project.done",
  "tree.compare.done",
  "workspace.land.done",
  "workspace.remove.done",
  "effect.failed",
] as const;

export const guards = {
  isAwaited: whenOn([...outcomes], (run, { key }) => run.jobs.some((job) => job.key === key && !job.halted)),
  wasHalted: whenOn([...outcomes], (run, { key }) => run.jobs.some((job) => job.key === key && job.halted)),
  hasFault: when((run) => run.fault !== null),
};

export const actions = {
  forgetJob: actOn([...outcomes], (run, { key }) => void finishJob(run, key)),

  recordFault: actOn("effect.failed", (run, { key, reason }) => {
    const job = finishJob(run, key);
    if (job) run.fault = `${jobNames[job.type]} failed: ${reason}`;
  }),
};

export function startJob<Type extends JobType>(
  run: Run,
  out: Outputs,
  type: Type,
  input: EffectInput<Type>,
): void {
  const key = out.execute(run, run.id, { type, input } as Effect);
  run.jobs.push({ key, type, lane: "lane" in input ? input.lane : null, halted: false });
}

export function finishJob(run: Run, key: string): Job | undefined {
  const job = run.jobs.find((each) => each.key === key);
  run.jobs = run.jobs.filter((each) => each !== job);
  return job;
}

export function isRunning(run: Run, type: JobType, lane?: number | null): boolean {
  return run.jobs.some((job) => job.type === type && (lane === undefined || job.lane === lane));
}

/** A job that failed is not tried again until somebody has looked at the fault. */
export function mayStart(run: Run, type: JobType, lane?: number | null): boolean {
  return run.fault === null && !isRunning(run, type, lane);
}

/** A halted job stays listed until it has really ended, so that its successor never overlaps it. */
export function haltCommands(run: Run, out: Outputs): void {
  for (const job of run.jobs.filter(({ type, halted }) => haltable.includes(type) && !halted)) {
    job.halted = true;
    out.halt(job.key);
  }
}

export function workspaceOf(run: Run): Workspace {
  if (!run.workspace) throw new Error(`${run.id} left the ready state without a workspace.`);
  return run.workspace;
}

export function startChecks(
  run: Run,
  out: Outputs,
  type: "checks.run" | "checks.run_in_project",
  checks: string[],
  trials: string[] = [],
): void {
  const { setup, carry, checkTimeout: timeoutMs } = run.settings;
  startJob(run, out, type, {
    workspace: workspaceOf(run),
    checks,
    timeoutMs,
    ...(type === "checks.run" && { preparation: { setup, carry } }),
    ...(trials.length > 0 && { trials }),
  });
}

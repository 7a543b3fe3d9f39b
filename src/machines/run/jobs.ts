import type { Effect, EffectInput, EffectType } from "../../contract/effects.ts";
import type { Workspace } from "../../contract/workspace.ts";
import type { Outputs } from "../commands.ts";
import type { Run } from "./run.ts";

// The git work and the commands that a run has its host do.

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

/** A haltable job can be stopped halfway and simply run again. The others are left to finish. */
export const jobTypes: Record<JobType, { name: string; haltable: boolean }> = {
  "workspace.open": { name: "Taking a snapshot of the project", haltable: false },
  "lane.open": { name: "Preparing a worktree", haltable: true },
  "lane.merge": { name: "Merging a step", haltable: false },
  "command.run": { name: "Running a command of the workflow", haltable: true },
  "checks.run": { name: "Running the checks", haltable: true },
  "tests.reproduce": { name: "Running the tester's tests", haltable: true },
  "candidates.check": { name: "Checking the candidates", haltable: true },
  "candidate.adopt": { name: "Taking the best candidate", haltable: false },
  "checks.run_in_project": { name: "Running the checks in the project", haltable: true },
  "tree.compare": { name: "Reading the reviewed tree", haltable: true },
  "workspace.land": { name: "Landing the change", haltable: false },
  "workspace.confirm": { name: "Confirming the change in your directory", haltable: false },
  "workspace.commit": { name: "Committing the change", haltable: false },
  "workspace.undo": { name: "Taking the change out", haltable: false },
  "settings.read": { name: "Reading the settings", haltable: false },
  "workspace.remove": { name: "Removing the worktrees", haltable: false },
};

/** The result goes to the stage `owner`, or without one to the run itself. */
export function startJob<Type extends JobType>(
  run: Run,
  out: Outputs,
  type: Type,
  input: EffectInput<Type>,
  owner?: { name: string },
): void {
  const key = out.execute(run, run.id, { type, input } as Effect);
  const worktree = "lane" in input ? input.lane : null;
  run.jobs.push({ key, type, worktree, stage: owner?.name ?? null, halted: false });
}

export function finishJob(run: Run, key: string): Job | undefined {
  const job = run.jobs.find((each) => each.key === key);
  run.jobs = run.jobs.filter((each) => each !== job);
  return job;
}

export function isRunning(run: Run, type: JobType, worktree?: number): boolean {
  return run.jobs.some((job) => job.type === type && (worktree === undefined || job.worktree === worktree));
}

/** A job that failed is not tried again until somebody has looked at the error. None starts on outdated settings. */
export function mayStart(run: Run, type: JobType, worktree?: number): boolean {
  return run.fault === null && !isRunning(run, type, worktree) && !isRunning(run, "settings.read");
}

/** A halted job stays listed until it has really ended, so that its successor never overlaps it. */
export function haltCommands(run: Run, out: Outputs): void {
  for (const job of run.jobs.filter(({ type, halted }) => jobTypes[type].haltable && !halted)) {
    job.halted = true;
    out.halt(job.key);
  }
}

export function workspaceOf(run: Run): Workspace {
  if (!run.workspace) throw new Error(`${run.id} left the ready state without a workspace.`);
  return run.workspace;
}

/** What the host needs to run commands on the branch's tip. */
export function commandTerms({ settings: { setup, carry, checkTimeout } }: Run): {
  timeoutMs: number;
  preparation: { setup: string[]; carry: string[] };
} {
  return { timeoutMs: checkTimeout, preparation: { setup, carry } };
}

/** The same, for checks that judge a change. */
export function checkTerms(run: Run): ReturnType<typeof commandTerms> & { locked?: string[] } {
  return { ...commandTerms(run), ...(run.reproduction && { locked: run.reproduction.files }) };
}

import type { Pool } from "pg";
import type { RunStatus } from "../../contract/status.ts";
import { statusOfJob } from "../job-status.ts";
import { type JobRow, readJobs } from "../job-table.ts";
import type { Clone } from "./clone.ts";
import { withdraw } from "./publication.ts";
import type { Runner } from "./runner.ts";

export interface Sweeper {
  readonly pool: Pool;
  readonly runner: Runner;
  isHeld(runId: string): boolean;
  /** The results that workers have set out to push. */
  resultsOf(runId: string): Promise<RunStatus[]>;
  /** That run is tried again by the next sweep. */
  onError(error: unknown): void;
}

/** Tidies up after each run that is over and has a checkout here. */
export async function sweep(clone: Clone, sweeper: Sweeper): Promise<void> {
  for (const row of await readJobs(sweeper.pool, await clone.runs())) {
    const isFinished = row.state === "completed" || row.state === "failed";
    if (isFinished && !sweeper.isHeld(row.id)) await tidyUp(clone, row, sweeper).catch(sweeper.onError);
  }
}

/**
 * Withdraws a branch that the run's report does not name, and removes the checkout. A checkout whose work is not on the
 * remote stays, until the worker's user drops that work with `team-relay cleanup --force`.
 */
async function tidyUp(clone: Clone, row: JobRow, { runner, resultsOf }: Sweeper): Promise<void> {
  const run = statusOfJob(row);
  const dropWork = run?.remote?.published !== undefined;
  // After a push that was refused, the report tells the user to push the branch by hand.
  if (run && !dropWork && run.outcome !== "not_applied")
    await withdraw({ git: clone.gitOf(row.id), url: clone.url }, await resultsOf(row.id));
  const isNeeded = await runner.cleanUp(clone.directoryOf(row.id), { dropWork });
  if (!isNeeded) await clone.remove(row.id);
}

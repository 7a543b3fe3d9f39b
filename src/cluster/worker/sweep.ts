import type { Pool } from "pg";
import { statusOfJob } from "../job-status.ts";
import { readJobs } from "../job-table.ts";
import type { Clone } from "./clone.ts";
import type { Runner } from "./runner.ts";

/**
 * Removes the checkouts of runs that are over. One that may come back keeps its work, and so does an accepted change
 * that could not be pushed.
 */
export async function sweep(
  clone: Clone,
  { pool, runner, isHeld }: { pool: Pool; runner: Runner; isHeld(runId: string): boolean },
): Promise<void> {
  for (const row of await readJobs(pool, await clone.runs())) {
    const isFinished = row.state === "completed" || row.state === "failed";
    if (!isFinished || isHeld(row.id)) continue;
    const run = statusOfJob(row);
    if (run?.outcome === "not_applied" && !run.remote?.published) continue;
    await runner.discard(clone.directoryOf(row.id));
    await clone.remove(row.id);
  }
}

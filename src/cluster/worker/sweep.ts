import type { Pool } from "pg";
import { statusOfJob } from "../job-status.ts";
import { readJobs } from "../job-table.ts";
import type { Clone } from "./clone.ts";
import type { Runner } from "./runner.ts";

/**
 * Removes the checkouts of runs that are over. A checkout whose work was never pushed stays, until the worker's user
 * drops that work with `team-relay cleanup --force`.
 */
export async function sweep(
  clone: Clone,
  { pool, runner, isHeld }: { pool: Pool; runner: Runner; isHeld(runId: string): boolean },
): Promise<void> {
  for (const row of await readJobs(pool, await clone.runs())) {
    const isFinished = row.state === "completed" || row.state === "failed";
    if (!isFinished || isHeld(row.id)) continue;
    const dropWork = statusOfJob(row)?.remote?.published !== undefined;
    const isNeeded = await runner.cleanUp(clone.directoryOf(row.id), { dropWork });
    if (!isNeeded) await clone.remove(row.id);
  }
}

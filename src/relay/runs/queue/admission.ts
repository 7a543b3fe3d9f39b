import { RelayError } from "../../../contract/errors.ts";
import { limits } from "../../../contract/limits.ts";
import { isQueued, type QueuePlace } from "../../../machines/run/queue.ts";
import type { Transaction } from "../../engine/transaction.ts";
import type { RunSnapshot } from "../actors.ts";
import { readRuns } from "./read-runs.ts";

/** The place at the end of the project's queue. */
export async function lastPlace(tx: Transaction, project: string): Promise<QueuePlace> {
  const open = await readRuns(tx, { project, open: true });
  requireRoom(open, 1);
  const places = open.flatMap(({ context }) => context.queue ?? []);
  return {
    order: Math.max(0, ...places.map(({ order }) => order)) + 1,
    waiting: true,
    since: Math.min(tx.now, ...places.flatMap(({ since, summarized }) => (summarized ? [] : since))),
  };
}

/** Takes the open runs of one project. */
export function requireRoom(open: readonly RunSnapshot[], more: number): void {
  const waiting = open.filter(({ context }) => isQueued(context)).length;
  if (waiting + more <= limits.queuedTasks) return;
  throw new RelayError(
    "LIMIT_EXCEEDED",
    `A queue holds ${limits.queuedTasks} tasks. This one has ${waiting}, so it cannot take ${more} more. Add fewer, or wait until some are done.`,
  );
}

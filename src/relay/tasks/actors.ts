import type { SnapshotFrom } from "xstate";
import { RelayError } from "../../contract/errors.ts";
import type { taskChart } from "../../machines/task/chart.ts";
import type { Reader } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";

export type TaskSnapshot = SnapshotFrom<typeof taskChart>;

/** A task, and the position in its journal from which a stream goes on. */
export interface TaskAt {
  snapshot: Pick<TaskSnapshot, "value" | "context">;
  seq: number;
  /** The journal has grown beyond that position. */
  isPast?: boolean;
}

export async function readTask(reader: Reader, taskId: string): Promise<TaskSnapshot> {
  const actor = await reader.actor(taskId);
  if (actor?.machine !== "task") throw new RelayError("NOT_FOUND", `There is no task ${taskId}.`);
  return actor.snapshot as TaskSnapshot;
}

/** The task with all that the transaction's work has set off. */
export async function taskAt(tx: Transaction, taskId: string): Promise<TaskAt> {
  await tx.react();
  const snapshot = await readTask(tx, taskId);
  return { snapshot, seq: await tx.latestSeq(taskId) };
}

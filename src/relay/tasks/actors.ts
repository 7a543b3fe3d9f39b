import type { SnapshotFrom } from "xstate";
import { RelayError } from "../../contract/errors.ts";
import type { taskChart } from "../../machines/task/chart.ts";
import type { Reader } from "../engine/snapshots.ts";
import { latestSeq, type Unit } from "../engine/unit.ts";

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

/** The task with all that the unit's work has set off. */
export async function taskAt(unit: Unit, taskId: string): Promise<TaskAt> {
  await unit.react();
  const snapshot = await readTask(unit, taskId);
  return { snapshot, seq: unit.latestSeqs.get(taskId) ?? (await latestSeq(unit.db, taskId)) };
}

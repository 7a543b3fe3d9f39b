import type {
  AnyEventObject,
  MachineSnapshot,
  MetaObject,
  SnapshotFrom,
  StateSchema,
  StateValue,
} from "xstate";
import { RelayError } from "../../contract/errors.ts";
import type { Run } from "../../machines/run/run.ts";
import type { workerChart } from "../../machines/worker/chart.ts";
import type { Actor, Reader } from "../engine/snapshots.ts";

export type RunSnapshot = MachineSnapshot<
  Run,
  AnyEventObject,
  Record<string, never>,
  StateValue,
  string,
  unknown,
  MetaObject,
  StateSchema
>;
export type WorkerSnapshot = SnapshotFrom<typeof workerChart>;

export async function readRun(reader: Reader, runId: string): Promise<RunSnapshot> {
  return (await read(reader, "run", runId)) as RunSnapshot;
}

export async function readWorker(reader: Reader, workerId: string): Promise<WorkerSnapshot> {
  return (await read(reader, "worker", workerId)) as WorkerSnapshot;
}

async function read(reader: Reader, machine: string, id: string): Promise<Actor["snapshot"]> {
  const actor = await reader.actor(id);
  if (actor?.machine !== machine) throw new RelayError("NOT_FOUND", `There is no ${machine} ${id}.`);
  return actor.snapshot;
}

import { type AnyMachineSnapshot, type AnyStateMachine, createActor, type StateValue } from "xstate";
import { RelayError } from "../../contract/errors.ts";
import { readSnapshot } from "../store/format.ts";

export type Charts = Readonly<Record<string, AnyStateMachine>>;

export interface Actor {
  readonly id: string;
  readonly machine: string;
  readonly stream: string;
  readonly project: string | null;
  readonly createdAt: number;
  readonly snapshot: AnyMachineSnapshot;
}

/** The engine for what is committed, or a unit for what it is about to commit. */
export interface Reader {
  actor(id: string): Promise<Actor | undefined>;
}

interface StoredActor extends Omit<Actor, "snapshot"> {
  readonly snapshot: string;
  readonly format: number;
}

/** Thrown for one actor whose stored form cannot be used. Every other actor goes on. */
export class DamagedActor extends RelayError {
  constructor(id: string, cause: unknown) {
    const message = `${id} cannot be restored and has been set aside, unchanged. \`team-relay verify\` says more.`;
    super("CONFLICT", message, { cause });
  }
}

/** For `catch`, where an actor that is set aside must hold up nothing else. */
export function unlessDamaged(error: unknown): undefined {
  if (!(error instanceof DamagedActor)) throw error;
}

export function chartOf(charts: Charts, machine: string): AnyStateMachine {
  const chart = charts[machine];
  if (!chart) throw new Error(`There is no chart named ${machine}.`);
  return chart;
}

export function serialize(snapshot: AnyMachineSnapshot): string {
  return JSON.stringify(snapshot.machine.getPersistedSnapshot(snapshot));
}

export function restore(charts: Charts, row: StoredActor): Actor {
  const { id, machine, stream, project, createdAt } = row;
  try {
    // Never started, so nothing runs. An unknown state does not throw: it restores with the status "error".
    const options = { snapshot: readSnapshot(row) as AnyMachineSnapshot };
    const snapshot: AnyMachineSnapshot = createActor(chartOf(charts, machine), options).getSnapshot();
    if (snapshot.status === "error") throw snapshot.error;
    return { id, machine, stream, project, createdAt, snapshot };
  } catch (cause) {
    throw new DamagedActor(id, cause);
  }
}

export function topState(value: StateValue): string {
  return typeof value === "string" ? value : (Object.keys(value)[0] ?? "");
}

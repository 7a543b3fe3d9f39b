import { type AnyMachineSnapshot, type AnyStateMachine, createActor, type StateValue } from "xstate";
import { RelayError, unlessNotFound } from "../../contract/errors.ts";
import type { Command } from "../../machines/commands.ts";
import { upgradeSnapshot } from "../store/format.ts";

/** A function makes each actor's own chart from its input, and later from its context. */
export type Charts = Readonly<Record<string, AnyStateMachine | ((data: never) => AnyStateMachine)>>;

/** Finds the words for what a chart announces, from the context in which it has come to rest. */
export type Presenter = (context: unknown, announcement: object) => Command[];

export interface ActorIdentity {
  readonly id: string;
  readonly machine: string;
  readonly stream: string;
}

/** A snapshot as the database has it. The patch of the actor's next journal entry starts from here. */
export interface StoredForm {
  readonly json: string;
  readonly format: number;
  /** The size of the actor's patches since its journal last had a whole snapshot. */
  readonly patchCost: number;
}

export interface Actor extends ActorIdentity {
  readonly project: string | null;
  readonly createdAt: number;
  readonly snapshot: AnyMachineSnapshot;
  readonly stored: StoredForm;
}

/** The engine for what is committed, or a transaction for what it is about to commit. */
export interface Reader {
  actor(id: string): Promise<Actor | undefined>;
}

interface StoredActor extends Omit<Actor, "snapshot" | "stored"> {
  readonly snapshot: string;
  readonly format: number;
}

/** Thrown for one actor whose stored form cannot be used. Every other actor goes on. */
export class DamagedActor extends RelayError {
  constructor(id: string, cause: unknown) {
    const message = `${id} cannot be restored and has been quarantined, unchanged. \`team-relay verify\` says more.`;
    super("CONFLICT", message, { cause });
  }
}

/** For `catch`, where an actor that is quarantined must hold up nothing else. */
export function unlessDamaged(error: unknown): undefined {
  if (!(error instanceof DamagedActor)) throw error;
}

export function chartOf(charts: Charts, machine: string, data: unknown): AnyStateMachine {
  const chart = charts[machine];
  if (!chart) throw new Error(`There is no chart named ${machine}.`);
  return typeof chart === "function" ? chart(data as never) : chart;
}

export function serialize(snapshot: AnyMachineSnapshot): string {
  return JSON.stringify(snapshot.machine.getPersistedSnapshot(snapshot));
}

export function restore(charts: Charts, row: StoredActor): Actor {
  const { id, machine, stream, project, createdAt, format } = row;
  try {
    // Never started, so nothing runs. An unknown state does not throw: it restores with the status "error".
    const options = {
      snapshot: upgradeSnapshot(JSON.parse(row.snapshot), format, machine) as AnyMachineSnapshot,
    };
    const snapshot: AnyMachineSnapshot = createActor(
      chartOf(charts, machine, options.snapshot.context),
      options,
    ).getSnapshot();
    if (snapshot.status === "error") throw snapshot.error;
    // The row does not say how long ago the last whole snapshot was, so the next entry gets one.
    const stored = { json: row.snapshot, format, patchCost: Infinity };
    return { id, machine, stream, project, createdAt, snapshot, stored };
  } catch (cause) {
    throw new DamagedActor(id, cause);
  }
}

export function topState(value: StateValue): string {
  return typeof value === "string" ? value : (Object.keys(value)[0] ?? "");
}

/** For an actor that may have been pruned or quarantined. */
export function unlessLost(error: unknown): undefined {
  return error instanceof DamagedActor ? undefined : unlessNotFound(error);
}

import { type AnyMachineSnapshot, type AnyStateMachine, createActor, type StateValue } from "xstate";
import { RelayError } from "../../contract/errors.ts";

/** The version of what snapshots and journal events hold. Raise it, and add an upgrade below, when that changes. */
export const FORMAT = 1;

interface Upgrade {
  snapshot?(machine: string, snapshot: unknown): unknown;
  event?(type: string, data: unknown): unknown;
}

/** The one place for upgrades. The first entry takes format 1 to format 2. */
const upgrades: readonly Upgrade[] = [];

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
    const stored = upgradesFrom(row.format).reduce<unknown>(
      (value, upgrade) => upgrade.snapshot?.(machine, value) ?? value,
      JSON.parse(row.snapshot),
    );
    // Never started, so nothing runs. An unknown state does not throw: it restores with the status "error".
    const options = { snapshot: stored as AnyMachineSnapshot };
    const snapshot: AnyMachineSnapshot = createActor(chartOf(charts, machine), options).getSnapshot();
    if (snapshot.status === "error") throw snapshot.error;
    return { id, machine, stream, project, createdAt, snapshot };
  } catch (cause) {
    throw new DamagedActor(id, cause);
  }
}

export function readEventData(row: { type: string; format: number; data: string }): Record<string, unknown> {
  const data = upgradesFrom(row.format).reduce<unknown>(
    (value, upgrade) => upgrade.event?.(row.type, value) ?? value,
    JSON.parse(row.data),
  );
  return data as Record<string, unknown>;
}

/** `{progress: "checking"}` as "progress.checking". */
export function dotted(value: StateValue): string {
  if (typeof value === "string") return value;
  return Object.entries(value)
    .map(([state, inner]) => `${state}.${dotted(inner ?? "")}`)
    .join(" ");
}

export function topState(value: StateValue): string {
  return typeof value === "string" ? value : (Object.keys(value)[0] ?? "");
}

function upgradesFrom(format: number): readonly Upgrade[] {
  if (format > FORMAT) throw new Error(`Format ${format} is newer than this version knows.`);
  return upgrades.slice(format - 1);
}

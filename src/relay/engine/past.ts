import { pathToStateValue, type StateValue } from "xstate";
import type { JournalEntry as Row } from "../../../prisma/generated/client.ts";
import { RelayError } from "../../contract/errors.ts";
import { isStorageError } from "../store/errors.ts";
import { FORMAT, upgradeSnapshot } from "../store/format.ts";
import { applyChange, changingKinds, checkEntry, type PlainSnapshot } from "./changes.ts";
import type { Engine } from "./engine.ts";
import { rowsOf } from "./journal.ts";
import { rebuildPast } from "./rebuild.ts";
import { type Actor, type ActorIdentity, restore } from "./snapshots.ts";
import { unrestricted } from "./tables.ts";

/** An actor at a position of its stream. */
export interface Past {
  /** Exactly as it was then. */
  value: StateValue;
  /** In the current format. Null where 0.1.0 wrote the journal and the snapshot could not be rebuilt. */
  snapshot: PlainSnapshot | null;
}

/**
 * Undefined if the actor did not exist yet. Rejects with CONFLICT if the entries that it needs are damaged.
 * The first look at what 0.1.0 wrote for an actor rebuilds it, so never call this inside a transaction.
 */
export async function readPast(engine: Engine, actor: ActorIdentity, seq: number): Promise<Past | undefined> {
  const findLast = (): Promise<Row | null> =>
    unrestricted(engine.store).db.journalEntry.findFirst({
      where: { stream: actor.stream, actorId: actor.id, kind: { in: changingKinds }, seq: { lte: seq } },
      orderBy: { seq: "desc" },
    });
  let last = await findLast();
  if (last?.snapshotFormat === null) last = await rebuildPast(engine, actor).then(findLast);
  if (!last) return undefined;
  try {
    checkEntry(last);
    const then = await snapshotAfter(engine, actor, last);
    // The charts of 0.1.0 had no parallel states, so a dotted state is one path.
    if (!then) return { value: pathToStateValue(String(last.state).split(".")), snapshot: null };
    const value = structuredClone(then.value);
    const snapshot = upgradeSnapshot(then, last.snapshotFormat ?? last.format, actor.machine);
    return { value, snapshot: snapshot as PlainSnapshot };
  } catch (cause) {
    if (isStorageError(cause)) throw cause;
    const message = `The journal of ${actor.id} is damaged at or before position ${seq}. \`team-relay verify\` says more.`;
    throw new RelayError("CONFLICT", message, { cause });
  }
}

/** For views that take a live actor. Throws `DamagedActor` if the current chart has no such state. */
export function restorePast(
  { charts }: Engine,
  actor: Omit<Actor, "snapshot" | "stored">,
  snapshot: PlainSnapshot,
): Actor {
  return restore(charts, { ...actor, format: FORMAT, snapshot: JSON.stringify(snapshot) });
}

/** Applies the patches since the nearest whole snapshot. */
async function snapshotAfter(
  engine: Engine,
  actor: ActorIdentity,
  last: Row,
): Promise<PlainSnapshot | undefined> {
  if (last.patch === null || last.snapshot !== null) return applyChange(undefined, last);
  const whole = await unrestricted(engine.store).db.journalEntry.findFirst({
    where: { stream: actor.stream, actorId: actor.id, seq: { lt: last.seq }, snapshot: { not: null } },
    orderBy: { seq: "desc" },
    select: { seq: true },
  });
  const filter = { kind: { in: changingKinds }, seq: { gte: whole?.seq, lte: last.seq } };
  let snapshot: PlainSnapshot | undefined;
  for await (const row of rowsOf(engine, actor, filter)) {
    checkEntry(row);
    snapshot = applyChange(snapshot, row);
  }
  return snapshot;
}

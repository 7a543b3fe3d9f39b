import { isDeepStrictEqual } from "node:util";
import type { AnyMachineSnapshot } from "xstate";
import type { Prisma } from "../../../prisma/generated/client.ts";
import { messageOf } from "../../contract/errors.ts";
import { JournalEntry } from "../../contract/journal.ts";
import { readEventData } from "../store/format.ts";
import type { Engine } from "./engine.ts";
import { chartOf, DamagedActor, restore, serialize } from "./snapshots.ts";
import { advance, begin } from "./transitions.ts";
import { latestSeq } from "./unit.ts";

const EVENTS_A_TURN = 200;

export async function readJournal(
  engine: Engine,
  query: Prisma.JournalEntryFindManyArgs,
): Promise<JournalEntry[]> {
  const rows = await engine.store.db.journalEntry.findMany({ orderBy: { seq: "asc" }, ...query });
  return rows.map((row) => ({
    seq: row.seq,
    actorId: row.actorId,
    kind: JournalEntry.shape.kind.parse(row.kind),
    type: row.type,
    data: readEventData(row),
    state: row.state ?? undefined,
    at: row.at,
  }));
}

/** The actor as it was at a position of its stream, or undefined if it did not exist yet. */
export async function replay(
  engine: Engine,
  { id, machine, stream }: { id: string; machine: string; stream: string },
  upTo: number,
): Promise<AnyMachineSnapshot | undefined> {
  const chart = chartOf(engine.charts, machine);
  const where = { stream, actorId: id, kind: { in: ["created", "event"] }, seq: { lte: upTo } };
  let snapshot: AnyMachineSnapshot | undefined;
  for (const [index, { kind, type, data, at }] of (await readJournal(engine, { where })).entries()) {
    // A long journal takes seconds, and runs should go on meanwhile.
    if (index % EVENTS_A_TURN === EVENTS_A_TURN - 1) await new Promise(setImmediate);
    if (kind === "created") snapshot = begin(chart, data, at).snapshot;
    else if (snapshot) snapshot = advance(snapshot, { ...data, type }, at)?.snapshot ?? snapshot;
  }
  return snapshot;
}

/** Why an actor's journal does not give its stored snapshot, or undefined if it does. */
export async function verify(engine: Engine, id: string): Promise<string | undefined> {
  // Read together, since the actor may be moving.
  const { row, seq } = await engine.store.transaction(async (db) => {
    const found = await db.actor.findUnique({ where: { id } });
    return { row: found, seq: found ? await latestSeq(db, found.stream) : 0 };
  });
  if (!row) return undefined;
  try {
    const stored = restore(engine.charts, row).snapshot;
    const replayed = await replay(engine, row, seq);
    if (!replayed) return "Its journal has no beginning.";
    const same = isDeepStrictEqual(JSON.parse(serialize(replayed)), JSON.parse(serialize(stored)));
    return same ? undefined : "Replaying its journal gives another snapshot than the stored one.";
  } catch (error) {
    return error instanceof DamagedActor
      ? `Its snapshot cannot be restored: ${messageOf(error.cause)}`
      : `Its journal cannot be replayed: ${messageOf(error)}`;
  }
}

import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prisma, JournalEntry as Row } from "../../../prisma/generated/client.ts";
import { JournalEntry } from "../../contract/journal.ts";
import { upgradeEvent } from "../store/format.ts";
import type { Engine } from "./engine.ts";
import type { ActorIdentity } from "./snapshots.ts";

const ROWS_A_TURN = 200;

interface Query {
  where: Prisma.JournalEntryWhereInput;
  take?: number;
}

type EventRow = Omit<Row, "patch" | "snapshot">;

/** Entries as they were written, oldest first. */
export async function readJournal(engine: Engine, query: Query): Promise<JournalEntry[]> {
  return (await readRows(engine, query)).map(entryOf);
}

/** Entries of one chart in the current format, oldest first, for code that acts on what they hold. */
export async function readUpgraded(engine: Engine, machine: string, query: Query): Promise<JournalEntry[]> {
  return (await readRows(engine, query)).map((row) => upgradedEntryOf(row, machine));
}

export function upgradedEntryOf(row: EventRow, machine: string): JournalEntry {
  const { type, data, ...rest } = entryOf(row);
  return { ...rest, ...upgradeEvent({ type, data }, row.format, machine) };
}

/** An actor's rows with all their columns, oldest first. */
export async function* rowsOf(
  engine: Engine,
  { id, stream }: ActorIdentity,
  filter: Prisma.JournalEntryWhereInput,
): AsyncGenerator<Row> {
  for (let after = 0; ; ) {
    const rows = await engine.store.db.journalEntry.findMany({
      where: { stream, actorId: id, seq: { gt: after }, AND: filter },
      orderBy: { seq: "asc" },
      take: ROWS_A_TURN,
    });
    yield* rows;
    const last = rows[ROWS_A_TURN - 1];
    if (!last) return;
    after = last.seq;
    // The store never yields by itself, and runs should go on meanwhile.
    await nextTurn();
  }
}

function readRows({ store }: Engine, query: Query): Promise<EventRow[]> {
  const omit = { patch: true, snapshot: true } as const;
  return store.db.journalEntry.findMany({ ...query, omit, orderBy: { seq: "asc" } });
}

function entryOf(row: EventRow): JournalEntry {
  return {
    seq: row.seq,
    actorId: row.actorId,
    kind: JournalEntry.shape.kind.parse(row.kind),
    type: row.type,
    data: JSON.parse(row.data),
    state: row.state ?? undefined,
    at: row.at,
  };
}

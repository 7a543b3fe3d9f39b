import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prisma, JournalEntry as Row } from "../../../prisma/generated/client.ts";
import { JournalEntry } from "../../contract/journal.ts";
import { upgradeEvent } from "../store/format.ts";
import type { Engine } from "./engine.ts";
import type { ActorIdentity } from "./snapshots.ts";
import { type Source, tablesOf, unrestricted } from "./tables.ts";

const ROWS_A_TURN = 200;

/** An entry must match every field that is given. */
export interface JournalFilter {
  stream: string;
  actorId?: string;
  kinds?: string[];
  types?: string[];
  afterSeq?: number;
  upToSeq?: number;
  upToTime?: number;
  /** Text that its data holds, as JSON. */
  containing?: string;
}

export type Position = Pick<Row, "seq" | "at">;

type EventRow = Omit<Row, "patch" | "snapshot">;

/** Entries as they were written, oldest first. */
export async function readJournal(
  source: Source,
  filter: JournalFilter,
  take?: number,
): Promise<JournalEntry[]> {
  return (await readRows(source, filter, take)).map(entryOf);
}

/** Entries of one chart in the current format, oldest first, for code that acts on what they hold. */
export async function readUpgraded(
  source: Source,
  machine: string,
  filter: JournalFilter,
  take?: number,
): Promise<JournalEntry[]> {
  return (await readRows(source, filter, take)).map((row) => upgradedEntryOf(row, machine));
}

/** Where the last entry that matches is, if there is one. */
export async function lastPosition(source: Source, filter: JournalFilter): Promise<Position | undefined> {
  return lastPositionIn(await tablesOf(source), filter);
}

/** The position of a stream's last entry, or 0 if it has none. */
export async function latestSeq(source: Source, stream: string): Promise<number> {
  return (await lastPosition(source, { stream }))?.seq ?? 0;
}

/** The last entries that an actor took or noted, oldest first, without timers and without the `skipped` types. */
export async function recentEntries(
  source: Source,
  stream: string,
  skipped: string[],
  take: number,
): Promise<Pick<Row, "seq" | "at" | "type" | "actorId">[]> {
  const rows = await (await tablesOf(source)).journalEntry.findMany({
    where: { stream, kind: { not: "ignored" }, type: { notIn: skipped, not: { startsWith: "xstate." } } },
    select: { seq: true, at: true, type: true, actorId: true },
    orderBy: { seq: "desc" },
    take,
  });
  return rows.reverse();
}

type StateChange = Position & { actorId: string; state: string };

/** The entries at which one of a stream's actors entered another state, oldest first. */
export async function stateChanges(source: Source, stream: string): Promise<StateChange[]> {
  // Most entries leave the state as it was, and only SQL can pass over those without loading them.
  const rows = await (await tablesOf(source)).$queryRaw<StateChange[]>`
    SELECT actorId, seq, at, state FROM (
      SELECT actorId, seq, at, state, lag(state) OVER (PARTITION BY actorId ORDER BY seq) AS earlier
      FROM JournalEntry WHERE stream = ${stream} AND state IS NOT NULL
    ) WHERE earlier IS NOT state ORDER BY seq`;
  return rows.map((row) => ({ ...row, seq: Number(row.seq), at: Number(row.at) }));
}

/** @package */
export async function lastPositionIn(
  db: Prisma.TransactionClient,
  filter: JournalFilter,
): Promise<Position | undefined> {
  const select = { seq: true, at: true };
  return (
    (await db.journalEntry.findFirst({ where: whereOf(filter), orderBy: { seq: "desc" }, select })) ??
    undefined
  );
}

/** @package */
export function upgradedEntryOf(row: EventRow, machine: string): JournalEntry {
  const { type, data, ...rest } = entryOf(row);
  return { ...rest, ...upgradeEvent({ type, data }, row.format, machine) };
}

/**
 * An actor's rows with all their columns, oldest first.
 * @package
 */
export async function* rowsOf(
  engine: Engine,
  { id, stream }: ActorIdentity,
  filter: Prisma.JournalEntryWhereInput,
): AsyncGenerator<Row> {
  for (let after = 0; ; ) {
    const rows = await unrestricted(engine.store).db.journalEntry.findMany({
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

async function readRows(
  source: Source,
  filter: JournalFilter,
  take: number | undefined,
): Promise<EventRow[]> {
  const omit = { patch: true, snapshot: true } as const;
  return (await tablesOf(source)).journalEntry.findMany({
    where: whereOf(filter),
    omit,
    orderBy: { seq: "asc" },
    take,
  });
}

function whereOf(filter: JournalFilter): Prisma.JournalEntryWhereInput {
  return {
    stream: filter.stream,
    actorId: filter.actorId,
    kind: { in: filter.kinds },
    type: { in: filter.types },
    seq: { gt: filter.afterSeq, lte: filter.upToSeq },
    at: { lte: filter.upToTime },
    data: { contains: filter.containing },
  };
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

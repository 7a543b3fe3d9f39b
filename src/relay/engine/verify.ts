import { isDeepStrictEqual } from "node:util";
import type { Actor as ActorRow, JournalEntry as Row } from "../../../prisma/generated/client.ts";
import { messageOf } from "../../contract/errors.ts";
import { dotted } from "../../contract/states.ts";
import {
  applyChange,
  changingKinds,
  checkEntry,
  FORMAT_WITHOUT_PATCHES,
  type PlainSnapshot,
} from "./changes.ts";
import type { Engine } from "./engine.ts";
import { lastPositionIn, rowsOf } from "./journal.ts";
import { DamagedActor, restore } from "./snapshots.ts";
import { unrestricted } from "./tables.ts";

/** What is wrong with an actor's snapshot or journal, or undefined if nothing is. It sends no event to a chart. */
export async function verify(engine: Engine, id: string): Promise<string | undefined> {
  // Read together, since the actor may be moving.
  const { actor, seq } = await unrestricted(engine.store).transaction(async (db) => {
    const found = await db.actor.findUnique({ where: { id } });
    const last = found && (await lastPositionIn(db, { stream: found.stream }));
    return { actor: found, seq: last?.seq ?? 0 };
  });
  if (!actor) return undefined;
  return (
    restoreIssue(engine, actor) ?? (await entriesIssue(engine, actor, seq)) ?? gapIssue(engine, actor, seq)
  );
}

function restoreIssue({ charts }: Engine, actor: ActorRow): string | undefined {
  try {
    restore(charts, actor);
    return undefined;
  } catch (error) {
    if (!(error instanceof DamagedActor)) throw error;
    return `Its snapshot cannot be restored: ${messageOf(error.cause)}`;
  }
}

async function entriesIssue(engine: Engine, actor: ActorRow, upTo: number): Promise<string | undefined> {
  let last: Row | undefined;
  let snapshot: PlainSnapshot | undefined;
  for await (const row of rowsOf(engine, actor, { seq: { lte: upTo } })) {
    const isChange = changingKinds.includes(row.kind);
    if (isChange && !last && row.kind !== "created") break;
    try {
      checkEntry(row);
      if (isChange) [last, snapshot] = [row, applyChange(snapshot, row)];
    } catch (error) {
      // The patch library adds the whole snapshot to its message, on further lines.
      return `Its journal is damaged at entry ${row.seq}: ${messageOf(error).split("\n")[0]}.`;
    }
  }
  if (!last) return "Its journal has no beginning.";
  const stored: PlainSnapshot = JSON.parse(actor.snapshot);
  // Of 0.1.0's entries only the state value is a record. A rebuilt context is what a later chart made of them.
  const isSame =
    last.format === FORMAT_WITHOUT_PATCHES
      ? dotted(stored.value) === last.state
      : isDeepStrictEqual(snapshot, stored);
  return isSame && last.format === actor.format
    ? undefined
    : "Its journal gives another snapshot than the stored one.";
}

/** A stream counts from 1 with no gaps. The actor that it is named after answers for that. */
async function gapIssue(
  { store }: Engine,
  { id, stream }: ActorRow,
  upTo: number,
): Promise<string | undefined> {
  if (id !== stream) return undefined;
  const missing =
    upTo - (await unrestricted(store).db.journalEntry.count({ where: { stream, seq: { lte: upTo } } }));
  return missing === 0 ? undefined : `Its journal lacks ${missing} of its ${upTo} entries.`;
}

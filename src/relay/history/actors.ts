import type { Engine } from "../engine/engine.ts";
import { readJournal } from "../engine/journal.ts";
import { listActors } from "../engine/listing.ts";
import { readPast, restorePast } from "../engine/past.ts";
import { type Actor, unlessDamaged } from "../engine/snapshots.ts";

/**
 * A stream's actors as they were at a position, by id, for views that take live actors. Undefined if the context
 * of one is unknown there, or if the current chart no longer has its state.
 *
 * An actor that began later is given as it began, because a run counts a worker as hired a few entries earlier.
 */
export async function actorsAt(
  engine: Engine,
  stream: string,
  seq: number,
): Promise<Map<string, Actor> | undefined> {
  const rows = await listActors(engine, { stream });
  const beginnings = await readJournal(engine, { stream, kinds: ["created"], afterSeq: seq });
  const actors = new Map<string, Actor>();
  for (const row of rows) {
    const beginning = beginnings.find(({ actorId }) => actorId === row.id);
    const snapshot = (await readPast(engine, row, beginning?.seq ?? seq))?.snapshot;
    if (!snapshot) return undefined;
    try {
      actors.set(row.id, restorePast(engine, row, snapshot));
    } catch (error) {
      return unlessDamaged(error);
    }
  }
  return actors;
}

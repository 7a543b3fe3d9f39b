import type { ActorSnapshot } from "../../contract/journal.ts";
import type { Engine } from "../engine/engine.ts";
import { listActors } from "../engine/listing.ts";
import { readPast } from "../engine/past.ts";
import type { ActorIdentity } from "../engine/snapshots.ts";

/** An actor with the others of its stream, now or at a position. Undefined if it did not exist yet. */
export async function snapshotOf(
  engine: Engine,
  actor: ActorIdentity,
  at: number | undefined,
): Promise<Omit<ActorSnapshot, "seq"> | undefined> {
  const own = await stateOf(engine, actor, at);
  if (!own) return undefined;
  const inStream = await listActors(engine, { stream: actor.id }, { first: "oldest" });
  const others = inStream.filter(({ id }) => id !== actor.id);
  const children: ActorSnapshot["children"] = [];
  for (const child of others) {
    const state = await stateOf(engine, child, at);
    if (state) children.push({ id: child.id, machine: child.machine, value: state.value });
  }
  return { id: actor.id, machine: actor.machine, value: own.value, context: own.context, children };
}

async function stateOf(
  engine: Engine,
  actor: ActorIdentity,
  at: number | undefined,
): Promise<Pick<ActorSnapshot, "value" | "context"> | undefined> {
  if (at === undefined) return (await engine.actor(actor.id))?.snapshot;
  const past = await readPast(engine, actor, at);
  return past && { value: past.value, context: past.snapshot?.context ?? null };
}

import { type ActorFilter, listActors } from "../../engine/listing.ts";
import { type Reader, unlessDamaged } from "../../engine/snapshots.ts";
import type { Source } from "../../engine/tables.ts";
import type { RunSnapshot } from "../actors.ts";

/** The runs that match, oldest first. One that is quarantined holds up no queue. */
export async function readRuns(source: Source & Reader, filter: ActorFilter): Promise<RunSnapshot[]> {
  const runs: RunSnapshot[] = [];
  for (const { id } of await listActors(source, { ...filter, machine: "run" }, { first: "oldest" })) {
    const actor = await source.actor(id).catch(unlessDamaged);
    if (actor) runs.push(actor.snapshot as RunSnapshot);
  }
  return runs;
}

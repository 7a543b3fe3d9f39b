import type { Run } from "../../../machines/run/run.ts";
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

/** The runs that have had their turn and that are in no summary yet. `known` are some runs of their project. */
export async function readUnsummarized(
  source: Source & Reader,
  known: readonly Run[],
): Promise<RunSnapshot[]> {
  const starts = known.flatMap(({ queue }) => (queue && !queue.summarized ? queue.since : []));
  if (starts.length === 0) return [];
  const recent = await readRuns(source, { project: known[0]?.project, createdSince: Math.min(...starts) });
  return recent.filter(({ context: { queue } }) => queue && !queue.waiting && !queue.summarized);
}

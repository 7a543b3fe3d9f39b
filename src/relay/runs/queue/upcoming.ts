import type { RunStatus } from "../../../contract/status.ts";
import { titleOf } from "../../../contract/text.ts";
import type { Engine } from "../../engine/engine.ts";
import { countActors } from "../../engine/listing.ts";
import { readRun } from "../actors.ts";
import { planQueue } from "./plan.ts";
import { readRuns } from "./read-runs.ts";

/** The tasks that wait in the queue of a run's project, the next first. */
export async function upcomingBeside(engine: Engine, runId: string): Promise<RunStatus["upcoming"]> {
  const { project } = (await readRun(engine, runId)).context;
  // Most projects have no queue, and their runs need not be read.
  if ((await countActors(engine, { machine: "run", project, open: true, state: "queued" })) === 0)
    return undefined;
  const places = planQueue(await readRuns(engine, { project, open: true }), project);
  return places.map(({ run }) => ({ runId: run.id, task: titleOf(run.task, 200) }));
}

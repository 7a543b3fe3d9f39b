import type { Delivery } from "../../contract/dashboard.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Engine } from "../engine/engine.ts";
import { readRun } from "./actors.ts";
import { changeOf } from "./find-change.ts";

/** What could be done with a run's change now. The rules of `land` and `undo` are asked, so none is written twice. */
export async function possibleDeliveries(engine: Engine, runId: string): Promise<Delivery[]> {
  const { end, task, undoes, parent } = (await readRun(engine, runId)).context;
  if (!end) return [];
  // An undo or a landing that came to nothing has left the change as it was, so it can be tried again from here.
  const actedOn = undoes ?? parent?.id;
  if (actedOn && end.outcome !== "accepted")
    return (await possibleDeliveries(engine, actedOn).catch(unlessRefused)) ?? [];

  const deliveries: Delivery[] = [];
  for (const form of ["apply", "commit", "pr", "undo"] as const) {
    const handling = form === "undo" ? { undo: true } : { as: form };
    const parentRunId = await changeOf(engine, runId, handling).catch(unlessRefused);
    if (!parentRunId) continue;
    // A follow-up that has taken the change over holds more than this run's page shows.
    if (undoes || (await readRun(engine, parentRunId)).context.task === task)
      deliveries.push({ form, parentRunId });
  }
  return deliveries;
}

function unlessRefused(error: unknown): undefined {
  // The run that took the change over may have been pruned.
  if (error instanceof RelayError && (error.code === "CONFLICT" || error.code === "NOT_FOUND"))
    return undefined;
  throw error;
}

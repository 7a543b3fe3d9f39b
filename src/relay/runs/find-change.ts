import type { Input } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { Handling } from "../../contract/runs.ts";
import type { Engine } from "../engine/engine.ts";
import type { Reader } from "../engine/snapshots.ts";
import { findRun } from "./find-run.ts";
import { findWaiting, landableOf } from "./later-landing.ts";
import { findLastLanded, undoableOf } from "./undoing.ts";

/** The run whose change a landing or an undo would act on. Rejects, with the reason, if that cannot be done. */
export async function findChange(
  engine: Engine,
  { runId, ...handling }: Input<"run_find_change">,
  caller: Caller,
): Promise<string> {
  const meant = runId ?? (await (handling.undo ? findLastLanded : findWaiting)(engine, caller));
  return changeOf(engine, await findRun(engine, { runId: meant }, caller), handling);
}

/** The same for a run that is known. */
export function changeOf(reader: Reader, runId: string, { undo, as }: Handling): Promise<string> {
  return undo ? undoableOf(reader, runId) : landableOf(reader, runId, as);
}

import type { Caller } from "../../contract/operations/operation.ts";
import type { Engine } from "./engine.ts";
import type { Unit } from "./unit.ts";

const KEPT_MS = 24 * 60 * 60_000;

/** Like `transact`, but a call that comes again under the same id only gets the first one's result. */
export function transactOnce<Result extends object>(
  engine: Engine,
  { callId }: Caller,
  run: (unit: Unit) => Promise<Result>,
): Promise<Result> {
  if (callId === undefined) return engine.transact(run);
  return engine.transact(async (unit) => {
    const receipt = await unit.db.receipt.findUnique({ where: { callId } });
    if (receipt) return JSON.parse(receipt.output) as Result;
    const result = await run(unit);
    await unit.db.receipt.deleteMany({ where: { at: { lt: unit.now - KEPT_MS } } });
    await unit.db.receipt.createMany({ data: { callId, output: JSON.stringify(result), at: unit.now } });
    return result;
  });
}

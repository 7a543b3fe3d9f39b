import type { Caller } from "../../contract/operations/operation.ts";
import type { Engine } from "./engine.ts";
import type { Transaction } from "./transaction.ts";

const KEPT_MS = 24 * 60 * 60_000;

/** Like `transact`, but a call that comes again under the same id only gets the first one's result. */
export function transactOnce<Result extends object>(
  engine: Engine,
  { callId }: Caller,
  run: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  if (callId === undefined) return engine.transact(run);
  return engine.transact(async (tx) => {
    const receipt = await tx.db.receipt.findUnique({ where: { callId } });
    if (receipt) return JSON.parse(receipt.output) as Result;
    const result = await run(tx);
    await tx.db.receipt.deleteMany({ where: { at: { lt: tx.now - KEPT_MS } } });
    await tx.insert("receipt", { callId, output: JSON.stringify(result), at: tx.now });
    return result;
  });
}

import type { Caller } from "../../contract/operations/operation.ts";
import type { Engine } from "./engine.ts";
import type { Transaction } from "./transaction.ts";

const KEPT_MS = 24 * 60 * 60_000;
const PRUNED_EVERY_MS = 60 * 60_000;

/** When each engine last deleted old receipts. */
const prunedAt = new WeakMap<Engine, number>();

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
    await pruneIfDue(engine, tx);
    await tx.insert("receipt", { callId, output: JSON.stringify(result), at: tx.now });
    return result;
  });
}

async function pruneIfDue(engine: Engine, tx: Transaction): Promise<void> {
  if (tx.now - (prunedAt.get(engine) ?? -Infinity) < PRUNED_EVERY_MS) return;
  await tx.db.receipt.deleteMany({ where: { at: { lt: tx.now - KEPT_MS } } });
  tx.afterCommit(() => prunedAt.set(engine, tx.now));
}

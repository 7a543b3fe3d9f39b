import type { Transaction } from "../engine/transaction.ts";

export interface Ownership {
  subject: string;
  kind: "session" | "run";
  project: string;
  hostId: string;
  runId?: string;
}

/** Gives a session or a run to a host, whoever had it before. */
export async function assignOwner(tx: Transaction, ownership: Ownership): Promise<void> {
  const { subject, hostId, runId } = ownership;
  const known = await tx.update("claim", { subject }, { hostId, runId });
  if (known === 0) await tx.insert("claim", { ...ownership, updatedAt: tx.now });
}

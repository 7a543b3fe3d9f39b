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
  await tx.db.claim.upsert({
    where: { subject },
    create: { ...ownership, updatedAt: tx.now },
    update: { hostId, runId },
  });
}

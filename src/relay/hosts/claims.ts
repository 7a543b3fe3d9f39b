import type { Unit } from "../engine/unit.ts";

export interface Claim {
  subject: string;
  kind: "session" | "run";
  project: string;
  hostId: string;
  runId?: string;
}

/** Gives a session or a run to a host, whoever had it before. */
export async function stakeClaim(unit: Unit, claim: Claim): Promise<void> {
  const { subject, hostId, runId } = claim;
  await unit.db.claim.upsert({
    where: { subject },
    create: { ...claim, updatedAt: unit.now },
    update: { hostId, runId },
  });
}

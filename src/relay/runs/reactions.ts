import { FailureRecord } from "../../contract/failures.ts";
import { cooldownOf } from "../../machines/worker/recovery.ts";
import type { Reaction, Transaction } from "../engine/transaction.ts";
import type { Entry } from "../engine/writes.ts";
import { assignOwner } from "../hosts/ownership.ts";

/** Keeps the tables that outlive a run, or that are looked up by session, in step with the workers' journals. */
export const followWorkers: Reaction = (tx, entry) => {
  if (entry.type === "worker.joined") return registerSession(tx, entry);
  if (entry.type === "agent.failed") return rememberCooldown(tx, entry);
  return undefined;
};

async function registerSession(
  tx: Transaction,
  { stream: runId, actorId: workerId, data }: Entry,
): Promise<void> {
  const sessionID = String(data.sessionID);
  const { project, hostId } = await tx.db.claim.findUniqueOrThrow({ where: { subject: runId } });
  await assignOwner(tx, { subject: sessionID, kind: "session", project, hostId, runId });
  await tx.insert("participation", { sessionID, runId, alias: String(data.alias), workerId });
}

async function rememberCooldown({ db }: Transaction, { data }: Entry): Promise<void> {
  for (const [model, until] of Object.entries(cooldownOf(FailureRecord.parse(data)))) {
    await db.cooldown.upsert({ where: { model }, create: { model, until }, update: { until } });
  }
}

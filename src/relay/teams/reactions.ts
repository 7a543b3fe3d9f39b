import { FailureRecord } from "../../contract/failures.ts";
import { cooldownOf } from "../../machines/worker/recovery.ts";
import type { Reaction, Unit } from "../engine/unit.ts";
import type { Entry } from "../engine/writes.ts";
import { stakeClaim } from "../hosts/claims.ts";

/** Keeps the tables that outlive a run, or that are looked up by session, in step with the workers' journals. */
export const followWorkers: Reaction = (unit, entry) => {
  if (entry.type === "worker.joined") return registerSession(unit, entry);
  if (entry.type === "agent.failed") return rememberCooldown(unit, entry);
  return undefined;
};

async function registerSession(unit: Unit, { stream: runId, actorId: workerId, data }: Entry): Promise<void> {
  const sessionID = String(data.sessionID);
  const { project, hostId } = await unit.db.claim.findUniqueOrThrow({ where: { subject: runId } });
  await stakeClaim(unit, { subject: sessionID, kind: "session", project, hostId, runId });
  await unit.db.participation.createMany({ data: { sessionID, runId, alias: String(data.alias), workerId } });
}

async function rememberCooldown({ db }: Unit, { data }: Entry): Promise<void> {
  for (const [model, until] of Object.entries(cooldownOf(FailureRecord.parse(data)))) {
    await db.cooldown.upsert({ where: { model }, create: { model, until }, update: { until } });
  }
}

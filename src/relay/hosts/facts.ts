import { effects } from "../../contract/effects.ts";
import type { Fact } from "../../contract/facts.ts";
import { actorOfKey } from "../../machines/commands.ts";
import { type InboxEvent, inboxId } from "../../machines/inbox/inbox.ts";
import type { RunEvent } from "../../machines/run/run.ts";
import type { WorkerEvent } from "../../machines/worker/worker.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Unit } from "../engine/unit.ts";
import type { Services } from "../services.ts";
import { isStorageFault } from "../store/faults.ts";

/** Hears, inside the fact's transaction, of what happens to a session outside any turn that the relay started. */
export type SessionListener = (unit: Unit, fact: Extract<Fact, { sessionID: string }>) => Promise<void>;

/**
 * Returns the function that commits a host's facts, in order. It rejects only when the disk does, and the host
 * then sends them again: charts know an outcome by its key, so a second copy changes nothing.
 */
export function factIntake(
  services: Services,
  listeners: readonly SessionListener[],
): (hostId: string, facts: Fact[]) => Promise<void> {
  const { engine, hosts, log } = services;

  async function take(hostId: string, fact: Fact): Promise<void> {
    // Its heir has been sent the same effects, and reads back what became of them.
    const unlessGone = (work: (unit: Unit) => Promise<unknown>): Promise<void> =>
      engine.transact(async (unit) => void (hosts.isGone(hostId) || (await work(unit))));

    switch (fact.type) {
      case "host.retiring":
        return hosts.retire(hostId);
      case "host.leaving":
        return hosts.release(hostId);
      case "turn.news":
        return unlessGone((unit) => unit.send<InboxEvent>(actorOfKey(fact.key), fact));
      case "effect.done":
      case "effect.failed":
        if (!hosts.finishErrand(hostId, fact)) await unlessGone((unit) => takeOutcome(unit, fact));
        return;
      default:
        return engine.transact(async (unit) => {
          if (fact.type === "session.deleted") await takeDeletion(unit, fact.sessionID);
          else if (!hosts.isGone(hostId)) await takeUse(services, unit, hostId, fact);
          for (const listener of listeners) await listener(unit, fact);
        });
    }
  }

  return async (hostId, facts) => {
    const results = await Promise.allSettled(facts.map((fact) => take(hostId, fact)));
    for (const [index, result] of results.entries()) {
      if (result.status === "fulfilled") continue;
      if (isStorageFault(result.reason)) throw result.reason;
      // Refusing the report would hold up every later fact of this host behind one that can never be taken.
      log.error({ err: result.reason, fact: facts[index]?.type }, "A fact could not be taken");
    }
  };
}

async function takeOutcome(
  unit: Unit,
  fact: Extract<Fact, { type: "effect.done" | "effect.failed" }>,
): Promise<void> {
  const { key } = fact;
  unit.settle(key);
  if (fact.type === "effect.failed") await unit.send(actorOfKey(key), fact);
  if (fact.type !== "effect.done" || fact.effect === "toast.show") return;
  const { success, data: result } = effects[fact.effect].result.safeParse(fact.result);
  const reason = `The host answered ${fact.effect} in a form that this hub does not know. Restart OpenCode.`;
  await unit.send(
    actorOfKey(key),
    success ? { type: `${fact.effect}.done`, key, result } : { type: "effect.failed", key, reason },
  );
}

/** A session belongs to the process in which a person last prompted it, or else to the one that created it. */
async function takeUse(
  { hosts }: Services,
  unit: Unit,
  hostId: string,
  { type, sessionID: subject }: Extract<Fact, { type: "session.opened" | "person.typed" }>,
): Promise<void> {
  const { db, now: updatedAt } = unit;
  const claim = await db.claim.findUnique({ where: { subject } });
  if (!claim) {
    // A host that leaves before it has connected reports all the same.
    const { project } = (await db.host.findUnique({ where: { id: hostId } })) ?? {};
    if (!project) return;
    await db.claim.createMany({ data: { subject, kind: "session", project, hostId, updatedAt } });
  }
  if (type === "session.opened") return;

  // A run's own sessions stay with the run's host, whoever types into them.
  const moves = claim?.hostId !== hostId && !claim?.runId;
  if (claim) await db.claim.updateMany({ where: { subject }, data: { updatedAt, ...(moves && { hostId }) } });
  if (moves) {
    if (claim && (await db.host.findFirst({ where: { id: claim.hostId, released: false } }))) {
      // The earlier host may be about to prompt, and the new one could not see that.
      await db.effect.updateMany({ where: { subject, heldBy: null }, data: { heldBy: claim.hostId } });
    }
    unit.afterCommit(() => hosts.dispatcher.resend(hostId, [subject]));
  }

  const managed = await db.participation.findMany({ where: { sessionID: subject, workerId: null } });
  for (const { runId } of managed) await unit.offer<RunEvent>(runId, { type: "person.spoke" });
}

async function takeDeletion(unit: Unit, sessionID: string): Promise<void> {
  await unit.send<InboxEvent>(inboxId(sessionID), { type: "session.deleted" }).catch(unlessDamaged);
  for (const { runId, workerId } of await unit.db.participation.findMany({ where: { sessionID } })) {
    if (workerId)
      await unit.send<WorkerEvent>(workerId, { type: "session.deleted", sessionID }).catch(unlessDamaged);
    else await unit.send<RunEvent>(runId, { type: "manager.deleted" }).catch(unlessDamaged);
  }
  // The row stays, so that the halt of a turn in the session still finds its host.
  await unit.db.claim.updateMany({ where: { subject: sessionID }, data: { kind: "deleted" } });
}

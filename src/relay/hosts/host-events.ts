import type { HostEvent } from "../../contract/host-events.ts";
import { actorOfKey } from "../../machines/commands.ts";
import { inboxId } from "../../machines/inbox/inbox.ts";
import { holdEffects } from "../engine/outbox.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import type { Services } from "../services.ts";
import { isStorageError } from "../store/errors.ts";
import { type Outcome, parseOutcome } from "./outcome.ts";

/** Hears, inside the event's transaction, of what happens to a session outside any turn that the relay started. */
export type SessionListener = (
  tx: Transaction,
  event: Extract<HostEvent, { sessionID: string }>,
) => Promise<void>;

/**
 * Returns the function that commits a host's events, in order. It rejects only when the disk does, and the host
 * then sends them again: charts know an outcome by its key, so a second copy changes nothing.
 */
export function hostEventIntake(
  services: Services,
  listeners: readonly SessionListener[],
): (hostId: string, events: HostEvent[]) => Promise<void> {
  const { engine, hosts, log } = services;

  async function take(hostId: string, event: HostEvent): Promise<void> {
    // Its successor has been sent the same effects, and reads back what became of them.
    const unlessGone = (work: (tx: Transaction) => Promise<unknown>): Promise<void> =>
      engine.transact(async (tx) => void (hosts.isGone(hostId) || (await work(tx))));

    switch (event.type) {
      case "host.retiring":
        return hosts.retire(hostId);
      case "host.leaving":
        return hosts.release(hostId);
      case "turn.news":
        return unlessGone((tx) => tx.send<"inbox">(actorOfKey(event.key), event));
      case "effect.done":
      case "effect.failed":
        if (!hosts.finishDirectCall(hostId, event)) await unlessGone((tx) => takeOutcome(tx, event));
        return;
      default:
        return engine.transact(async (tx) => {
          if (event.type === "session.deleted") await takeDeletion(tx, event.sessionID);
          else if (!hosts.isGone(hostId)) await takeUse(services, tx, hostId, event);
          for (const listener of listeners) await listener(tx, event);
        });
    }
  }

  return async (hostId, events) => {
    const results = await Promise.allSettled(events.map((event) => take(hostId, event)));
    for (const [index, result] of results.entries()) {
      if (result.status === "fulfilled") continue;
      if (isStorageError(result.reason)) throw result.reason;
      // Refusing the report would hold up every later event of this host behind one that can never be taken.
      log.error({ err: result.reason, event: events[index]?.type }, "A host event could not be taken");
    }
  };
}

async function takeOutcome(tx: Transaction, event: Outcome): Promise<void> {
  const { key } = event;
  tx.settle(key);
  if (event.type === "effect.done" && event.effect === "toast.show") return;
  const outcome = parseOutcome(event);
  await tx.forward(
    actorOfKey(key),
    outcome.type === "effect.done"
      ? { type: `${outcome.effect}.done`, key, result: outcome.result }
      : outcome,
  );
}

/** A session belongs to the process in which a user last prompted it, or else to the one that created it. */
async function takeUse(
  { hosts }: Services,
  tx: Transaction,
  hostId: string,
  { type, sessionID: subject }: Extract<HostEvent, { type: "session.opened" | "person.typed" }>,
): Promise<void> {
  const { db, now: updatedAt } = tx;
  const ownership = await db.claim.findUnique({ where: { subject } });
  if (!ownership) {
    // A host that leaves before it has connected reports all the same.
    const { project } = (await db.host.findUnique({ where: { id: hostId } })) ?? {};
    if (!project) return;
    await tx.insert("claim", { subject, kind: "session", project, hostId, updatedAt });
  }
  if (type === "session.opened") return;

  // A run's own sessions stay with the run's host, whoever types into them.
  const moves = ownership?.hostId !== hostId && !ownership?.runId;
  if (ownership) await tx.update("claim", { subject }, { updatedAt, ...(moves && { hostId }) });
  if (moves) {
    if (ownership && (await db.host.findFirst({ where: { id: ownership.hostId, released: false } }))) {
      // The earlier host may be about to prompt, and the new one could not see that.
      await holdEffects(tx, subject, ownership.hostId);
    }
    tx.afterCommit(() => hosts.dispatcher.resend(hostId, [subject]));
  }

  const managed = await db.participation.findMany({ where: { sessionID: subject, workerId: null } });
  for (const { runId } of managed) await tx.offer<"run">(runId, { type: "person.spoke" });
}

async function takeDeletion(tx: Transaction, sessionID: string): Promise<void> {
  await tx.send<"inbox">(inboxId(sessionID), { type: "session.deleted" }).catch(unlessDamaged);
  for (const { runId, workerId } of await tx.db.participation.findMany({ where: { sessionID } })) {
    if (workerId)
      await tx.send<"worker">(workerId, { type: "session.deleted", sessionID }).catch(unlessDamaged);
    else await tx.send<"run">(runId, { type: "manager.deleted" }).catch(unlessDamaged);
  }
  // The row stays, so that the halt of a turn in the session still finds its host.
  await tx.db.claim.updateMany({ where: { subject: sessionID }, data: { kind: "deleted" } });
}

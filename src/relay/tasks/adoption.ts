import { terminalStates } from "../../contract/tasks.ts";
import type { Transaction } from "../engine/transaction.ts";
import type { IsGone } from "../hosts/adoption.ts";
import type { Hosts } from "../hosts/hosts.ts";

/**
 * Hands each session for which a task waits, and whose host is gone, to a host of its project. Tells every open
 * task whether it has a host. Unlike a run's, such a session stays free to follow a user to another OpenCode.
 */
export async function reassignSessions(tx: Transaction, hosts: Hosts, isGone: IsGone): Promise<void> {
  const { db } = tx;
  const tasks = await db.task.findMany({
    where: { status: { notIn: [...terminalStates] }, sessionID: { not: null } },
    select: { id: true, sessionID: true },
  });
  for (const subject of new Set(tasks.flatMap(({ sessionID }) => sessionID ?? []))) {
    const ownership = await db.claim.findUniqueOrThrow({ where: { subject } });
    const isOrphan = isGone(await db.host.findUniqueOrThrow({ where: { id: ownership.hostId } }));
    const successor = isOrphan && hosts.openIn(ownership.project);
    if (successor) {
      await db.claim.updateMany({ where: { subject }, data: { hostId: successor.id } });
      tx.afterCommit(() => hosts.dispatcher.resend(successor.id, [subject]));
    }
    // A host that is only silent may be back in a moment.
    if (!isOrphan && !hosts.isConnected(ownership.hostId)) continue;
    const type = isOrphan && !successor ? "host.lost" : "host.adopted";
    for (const { id } of tasks.filter(({ sessionID }) => sessionID === subject))
      await tx.offer<"task">(id, { type });
  }
}

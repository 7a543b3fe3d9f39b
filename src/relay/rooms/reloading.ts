import type { Transaction } from "../engine/transaction.ts";
import type { Hosts } from "../hosts/hosts.ts";

/**
 * When OpenCode reloads a project, its host leaves and a new one connects from the same process. The user
 * sees the same sessions throughout, so their mail must not wait as it does for an OpenCode that has closed.
 */
export async function followReloads(tx: Transaction, hosts: Hosts): Promise<void> {
  const { db } = tx;
  for (const { id: hostId, pid, project } of hosts.connected()) {
    const earlier = await db.host.findMany({ where: { pid, project, released: true } });
    if (earlier.length === 0) continue;
    const ownerships = await db.claim.findMany({
      where: { hostId: { in: earlier.map(({ id }) => id) }, kind: "session", runId: null },
    });
    const members = await db.member.findMany({
      where: { sessionID: { in: ownerships.map(({ subject }) => subject) } },
    });
    if (members.length === 0) continue;
    const subjects = members.map(({ sessionID }) => sessionID);
    await db.claim.updateMany({ where: { subject: { in: subjects } }, data: { hostId } });
    tx.afterCommit(() => hosts.dispatcher.resend(hostId, subjects));
  }
}

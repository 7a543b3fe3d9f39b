import { terminalStates } from "../../contract/tasks.ts";
import type { TaskEvent } from "../../machines/task/task.ts";
import type { Unit } from "../engine/unit.ts";
import type { IsGone } from "../hosts/adoption.ts";
import type { Hosts } from "../hosts/hosts.ts";

/**
 * Hands each session for which a task waits, and whose host is gone, to a host of its project. Tells every open
 * task whether it has a host. Unlike a run's, such a session stays free to follow a person to another OpenCode.
 */
export async function rehomeSessions(unit: Unit, hosts: Hosts, isGone: IsGone): Promise<void> {
  const { db } = unit;
  const tasks = await db.task.findMany({
    where: { status: { notIn: [...terminalStates] }, sessionID: { not: null } },
    select: { id: true, sessionID: true },
  });
  for (const subject of new Set(tasks.flatMap(({ sessionID }) => sessionID ?? []))) {
    const claim = await db.claim.findUniqueOrThrow({ where: { subject } });
    const isOrphan = isGone(await db.host.findUniqueOrThrow({ where: { id: claim.hostId } }));
    const heir =
      isOrphan && hosts.connected().find(({ project, adopts }) => adopts && project === claim.project);
    if (heir) {
      await db.claim.updateMany({ where: { subject }, data: { hostId: heir.id } });
      unit.afterCommit(() => hosts.dispatcher.resend(heir.id, [subject]));
    }
    // A host that is only silent may be back in a moment.
    if (!isOrphan && !hosts.isConnected(claim.hostId)) continue;
    const type = isOrphan && !heir ? "host.lost" : "host.adopted";
    for (const { id } of tasks.filter(({ sessionID }) => sessionID === subject))
      await unit.offer<TaskEvent>(id, { type });
  }
}

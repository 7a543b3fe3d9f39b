import type { HostIdentity } from "../../contract/facts.ts";
import type { RunEvent } from "../../machines/run/run.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Unit } from "../engine/unit.ts";
import { readInbox } from "../sessions/inboxes.ts";

/** Whether a host is known to be dead or to have let go. One that is merely silent keeps its runs. */
export type IsGone = (host: { id: string; pid: number; released: boolean }) => boolean;

export interface Orphan {
  runId: string;
  project: string;
  hostId: string;
  lastSeenAt: number;
}

/** The runs whose host is gone and for which a host still has something to do. */
export async function findOrphans(unit: Unit, isGone: IsGone): Promise<Orphan[]> {
  await unit.flush();
  const { db } = unit;
  const open = await db.actor.findMany({ where: { machine: "run", open: true }, select: { id: true } });
  const effects = await db.effect.findMany({ select: { subject: true }, distinct: "subject" });
  const due = effects.map(({ subject }) => subject);
  const subjects = [...open.map(({ id }) => id), ...due, ...(await runsYetToReport(unit, due))];
  // Prisma splits a list that is too long for SQLite only while the filter holds no negation.
  const claims = await db.claim.findMany({ where: { subject: { in: [...new Set(subjects)] } } });
  const hostIds = [...new Set(claims.map(({ hostId }) => hostId))];
  const hosts = await db.host.findMany({ where: { id: { in: hostIds } } });

  const orphans = new Map<string, Orphan>();
  for (const { runId, project, hostId } of claims) {
    const host = hosts.find(({ id }) => id === hostId);
    if (runId && host && isGone(host))
      orphans.set(runId, { runId, project, hostId, lastSeenAt: host.seenAt });
  }
  return [...orphans.values()];
}

/** A run that is over still needs a host while its report waits in its manager's inbox. */
async function runsYetToReport(unit: Unit, sessionIDs: string[]): Promise<string[]> {
  const where = { sessionID: { in: sessionIDs }, workerId: null };
  const runIds: string[] = [];
  for (const { sessionID, runId } of await unit.db.participation.findMany({ where })) {
    const inbox = (await readInbox(unit, sessionID).catch(unlessDamaged))?.context;
    const letters = [inbox?.current?.letter, ...(inbox?.queue ?? [])];
    if (letters.some((letter) => letter?.content.kind === "notice")) runIds.push(runId);
  }
  return runIds;
}

/** Tells the run that nobody is working on it. */
export async function markLost(unit: Unit, orphan: Orphan, bootedAt: number): Promise<Orphan> {
  const { runId, hostId } = orphan;
  // When the hub died with the host, the run's last change is the best sign of when that was.
  // No host outlives a reboot, so a later change came from a timer.
  const at = orphan.lastSeenAt < bootedAt ? { lt: bootedAt } : undefined;
  const last = await unit.db.journalEntry.findFirst({
    where: { stream: runId, at },
    orderBy: { seq: "desc" },
    select: { at: true },
  });
  if (!(await unit.offer<RunEvent>(runId, { type: "host.lost" }))) return orphan;
  const lastSeenAt = Math.max(orphan.lastSeenAt, last?.at ?? 0);
  await unit.db.host.updateMany({ where: { id: hostId }, data: { seenAt: lastSeenAt } });
  return { ...orphan, lastSeenAt };
}

/** Hands the run and its sessions to another host. Returns the subjects that changed hands. */
export async function adopt(
  unit: Unit,
  { runId, hostId, lastSeenAt }: Orphan,
  heir: HostIdentity,
): Promise<string[]> {
  const managers = await unit.db.participation.findMany({ where: { runId, workerId: null } });
  const where = { OR: [{ runId }, { hostId, subject: { in: managers.map(({ sessionID }) => sessionID) } }] };
  const claims = await unit.db.claim.findMany({ where });
  await unit.db.claim.updateMany({ where, data: { hostId: heir.id } });
  await unit.offer<RunEvent>(runId, { type: "host.adopted", awayMs: unit.now - lastSeenAt });
  return claims.map(({ subject }) => subject);
}

import type { HostIdentity } from "../../contract/host-events.ts";
import { lastPosition } from "../engine/journal.ts";
import { listActors } from "../engine/listing.ts";
import { subjectsWithEffects } from "../engine/outbox.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readInbox } from "./inboxes.ts";

/** Whether a host is known to be dead, or has released its runs. One that is only silent keeps them. */
export type IsGone = (host: { id: string; pid: number; released: boolean }) => boolean;

export interface Orphan {
  runId: string;
  project: string;
  hostId: string;
  lastSeenAt: number;
}

/** The runs whose host is gone and for which a host still has something to do. */
export async function findOrphans(tx: Transaction, isGone: IsGone): Promise<Orphan[]> {
  const { db } = tx;
  const open = await listActors(tx, { machine: "run", open: true });
  const due = await subjectsWithEffects(tx);
  const subjects = [...open.map(({ id }) => id), ...due, ...(await runsYetToReport(tx, due))];
  // Prisma splits a list that is too long for SQLite only while the filter holds no negation.
  const ownerships = await db.claim.findMany({ where: { subject: { in: [...new Set(subjects)] } } });
  const hostIds = [...new Set(ownerships.map(({ hostId }) => hostId))];
  const hosts = await db.host.findMany({ where: { id: { in: hostIds } } });

  const orphans = new Map<string, Orphan>();
  for (const { runId, project, hostId } of ownerships) {
    const host = hosts.find(({ id }) => id === hostId);
    if (runId && host && isGone(host))
      orphans.set(runId, { runId, project, hostId, lastSeenAt: host.seenAt });
  }
  return [...orphans.values()];
}

/** A run that is over still needs a host while its report waits in its manager's inbox. */
async function runsYetToReport(tx: Transaction, sessionIDs: string[]): Promise<string[]> {
  const where = { sessionID: { in: sessionIDs }, workerId: null };
  const runIds: string[] = [];
  for (const { sessionID, runId } of await tx.db.participation.findMany({ where })) {
    const inbox = (await readInbox(tx, sessionID).catch(unlessDamaged))?.context;
    const prompts = [inbox?.current?.letter, ...(inbox?.queue ?? [])];
    if (prompts.some((prompt) => prompt?.content.kind === "notice")) runIds.push(runId);
  }
  return runIds;
}

/** Tells the run that nobody is working on it. */
export async function markLost(tx: Transaction, orphan: Orphan, bootedAt: number): Promise<Orphan> {
  const { runId, hostId } = orphan;
  // When the hub died with the host, the run's last change is the best sign of when that was.
  // No host outlives a reboot, so a later change came from a timer.
  const upToTime = orphan.lastSeenAt < bootedAt ? bootedAt - 1 : undefined;
  const last = await lastPosition(tx, { stream: runId, upToTime });
  if (!(await tx.offer<"run">(runId, { type: "host.lost" }))) return orphan;
  const lastSeenAt = Math.max(orphan.lastSeenAt, last?.at ?? 0);
  await tx.update("host", { id: hostId }, { seenAt: lastSeenAt });
  return { ...orphan, lastSeenAt };
}

/** Hands the run and its sessions to another host. Returns the subjects that got a new owner. */
export async function adopt(
  tx: Transaction,
  { runId, hostId, lastSeenAt }: Orphan,
  successor: HostIdentity,
): Promise<string[]> {
  const managers = await tx.db.participation.findMany({ where: { runId, workerId: null } });
  const where = { OR: [{ runId }, { hostId, subject: { in: managers.map(({ sessionID }) => sessionID) } }] };
  const ownerships = await tx.db.claim.findMany({ where });
  await tx.db.claim.updateMany({ where, data: { hostId: successor.id } });
  await tx.offer<"run">(runId, { type: "host.adopted", awayMs: tx.now - lastSeenAt });
  return ownerships.map(({ subject }) => subject);
}

import { terminalStates } from "../../contract/tasks.ts";
import { inboxId } from "../../machines/inbox/inbox.ts";
import { waitingMail } from "../../machines/inbox/mail.ts";
import { countActors } from "../engine/listing.ts";
import { hasEffects } from "../engine/outbox.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readInbox } from "../hosts/inboxes.ts";
import { readRun } from "../runs/actors.ts";

// What may go, and all that goes with it. Each function leaves alone whatever is still needed.

export async function pruneTask(tx: Transaction, id: string): Promise<void> {
  const { db } = tx;
  if (await hasEffects(tx, [id])) return;
  if ((await db.task.deleteMany({ where: { id, status: { in: [...terminalStates] } } })).count === 0) return;
  await db.webhook.deleteMany({ where: { taskId: id } });
  await db.claim.deleteMany({ where: { subject: id } });
  await tx.erase(id);
}

/** A run that still has worktrees is the only record of where they are, and its folder may hold unlanded work. */
export async function isSpent(tx: Transaction, runId: string): Promise<boolean> {
  const { db } = tx;
  const run = await readRun(tx, runId).catch(unlessDamaged);
  if (!run?.context.end) return false;
  const { workspace, removal } = run.context;
  if (workspace?.mode === "worktree" && (!removal?.result || removal.result.takeCommand)) return false;
  if (await hasWaitingMail(tx, run.context.roomCode)) return false;
  const subjects = (await db.claim.findMany({ where: { runId } })).map(({ subject }) => subject);
  return !(await hasEffects(tx, subjects)) && (await db.task.count({ where: { runId } })) === 0;
}

export async function pruneRun(tx: Transaction, runId: string): Promise<void> {
  const { db } = tx;
  if (!(await isSpent(tx, runId))) return;
  for (const { code } of await db.room.findMany({ where: { runId } })) await pruneRoom(tx, code);
  const workers = await db.participation.findMany({ where: { runId, workerId: { not: null } } });
  await db.participation.deleteMany({ where: { runId } });
  await db.finishedRun.deleteMany({ where: { runId } });
  await db.claim.deleteMany({ where: { subject: runId } });
  await db.claim.updateMany({ where: { runId }, data: { runId: null } });
  for (const { sessionID } of workers) await pruneSession(tx, sessionID, { withInbox: true });
  await tx.erase(runId);
}

/**
 * Forgets who owns a session that nothing refers to. Its inbox goes only if no prompt can follow, because a new
 * inbox would use again the keys that the session's history already holds.
 */
export async function pruneSession(
  tx: Transaction,
  sessionID: string,
  { withInbox }: { withInbox: boolean },
): Promise<void> {
  const { db } = tx;
  const where = { sessionID };
  const isInUse =
    (await db.member.count({ where })) ||
    (await db.participation.count({ where })) ||
    (await db.task.count({ where })) ||
    (await hasEffects(tx, [sessionID])) ||
    (!withInbox && (await countActors(tx, { ids: [inboxId(sessionID)], state: "paused" })));
  if (isInUse) return;
  await db.claim.deleteMany({ where: { subject: sessionID } });
  if (withInbox) await tx.erase(inboxId(sessionID));
}

export async function pruneHost({ db }: Transaction, id: string): Promise<void> {
  if ((await db.claim.count({ where: { hostId: id } })) === 0)
    await db.host.deleteMany({ where: { id, released: true } });
}

/** A queued mail prompt holds only positions, so its messages must stay until it has been delivered. */
async function hasWaitingMail(tx: Transaction, roomCode: string): Promise<boolean> {
  const where = { roomCode, failure: null };
  for (const { sessionID, _max } of await tx.db.mail.groupBy({
    by: "sessionID",
    where,
    _max: { position: true },
  })) {
    const inbox = await readInbox(tx, sessionID).catch(unlessDamaged);
    if (inbox && waitingMail(inbox.context).some(({ first }) => first <= (_max.position ?? 0))) return true;
  }
  return false;
}

async function pruneRoom(tx: Transaction, roomCode: string): Promise<void> {
  const { db } = tx;
  const threads = await db.thread.findMany({ where: { roomCode }, select: { id: true } });
  const inThreads = { threadId: { in: threads.map(({ id }) => id) } };
  await db.mail.deleteMany({ where: { roomCode } });
  await db.message.deleteMany({ where: inThreads });
  await db.participant.deleteMany({ where: inThreads });
  await db.thread.deleteMany({ where: { roomCode } });
  await db.member.deleteMany({ where: { roomCode } });
  await db.room.deleteMany({ where: { code: roomCode } });
  await tx.erase(roomCode);
}

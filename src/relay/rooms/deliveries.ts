import type { MailNote } from "../../machines/inbox/mail.ts";
import type { Reaction, Transaction } from "../engine/transaction.ts";
import { postNotice } from "../hosts/inboxes.ts";
import { MAX_STREAK } from "./directory.ts";
import { rangeOf, releaseHeldMail, stretchesOf } from "./mailbox.ts";
import { leaveAllRooms } from "./membership.ts";
import { giveUpMail } from "./undelivered.ts";

/** Carries what happens in the inboxes into the rooms. */
export const followMail: Reaction = (tx, { type, data }, actor) => {
  if (actor?.machine !== "inbox") return undefined;
  const { sessionID } = actor.snapshot.context;
  const note = data as unknown as MailNote;
  if (type === "mail.delivered") return countDelivery(tx, note);
  if (type === "mail.undelivered") return giveUpMail(tx, rangeOf(note), note.reason ?? "");
  if (type === "resume") return resumeRooms(tx, sessionID);
  // A host may find a session missing whose deletion nobody saw.
  if (type === "session.prompt.done" && actor.snapshot.matches("gone")) return leaveAllRooms(tx, sessionID);
  return undefined;
};

/** A user has typed or resumed delivery, so the session's rooms reset their count of turns and send on what they held back. */
export async function resumeRooms(tx: Transaction, sessionID: string): Promise<void> {
  const { db } = tx;
  const codes = (await db.member.findMany({ where: { sessionID } })).map(({ roomCode }) => roomCode);
  if (codes.length === 0) return;
  for (const { code, streak } of await db.room.findMany({
    where: { code: { in: codes }, streak: { gt: 0 } },
  })) {
    await db.room.updateMany({ where: { code }, data: { streak: 0 } });
    if (streak >= MAX_STREAK)
      await tx.note(code, "room.resumed", { sessionID, released: await releaseHeldMail(tx, code) });
  }
}

/** A delivery is one turn, however many messages it carries. */
async function countDelivery(tx: Transaction, note: MailNote): Promise<void> {
  const stretches = await stretchesOf(tx.db, rangeOf(note));
  for (const { roomCode, threadId, seqs } of stretches)
    await tx.note(roomCode, "message.delivered", { sessionID: note.sessionID, threadId, seqs });
  for (const code of new Set(stretches.map(({ roomCode }) => roomCode))) {
    const { streak } = await tx.db.room.update({ where: { code }, data: { streak: { increment: 1 } } });
    if (streak === MAX_STREAK) await announcePause(tx, code);
  }
}

async function announcePause(tx: Transaction, roomCode: string): Promise<void> {
  await tx.note(roomCode, "room.paused", { deliveries: MAX_STREAK });
  const text = `Room ${roomCode} is paused: its agents have woken each other ${MAX_STREAK} times with no word from a user. New messages are kept. Type anything in a member's session to go on.`;
  for (const { sessionID } of await tx.db.member.findMany({ where: { roomCode } }))
    await postNotice(tx, sessionID, text);
}

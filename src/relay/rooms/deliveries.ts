import { plural } from "../../contract/text.ts";
import type { MailNote } from "../../machines/inbox/mail.ts";
import type { Reaction, Unit } from "../engine/unit.ts";
import { MAX_STREAK } from "./directory.ts";
import { postNotice, releaseHeldMail, stretchesOf } from "./mailbox.ts";
import { leaveAllRooms } from "./membership.ts";

/** Carries what became of mail from the inboxes into the rooms. */
export const followMail: Reaction = (unit, { type, data }, actor) => {
  if (type === "mail.delivered") return countDelivery(unit, data as unknown as MailNote);
  if (type === "mail.undelivered") return reportFailure(unit, data as unknown as MailNote);
  // A host may find a session missing whose deletion nobody saw.
  if (type === "session.prompt.done" && actor?.machine === "inbox" && actor.snapshot.matches("gone"))
    return leaveAllRooms(unit, actor.snapshot.context.sessionID);
  return undefined;
};

/** A person has spoken, so the session's rooms count from nought again and send on what they held back. */
export async function resumeRooms(unit: Unit, sessionID: string): Promise<void> {
  const { db } = unit;
  const codes = (await db.member.findMany({ where: { sessionID } })).map(({ roomCode }) => roomCode);
  if (codes.length === 0) return;
  for (const { code, streak } of await db.room.findMany({
    where: { code: { in: codes }, streak: { gt: 0 } },
  })) {
    await db.room.updateMany({ where: { code }, data: { streak: 0 } });
    if (streak >= MAX_STREAK)
      await unit.note(code, "room.resumed", { sessionID, released: await releaseHeldMail(unit, code) });
  }
}

/** A delivery is one turn, however many messages it carries. */
async function countDelivery(unit: Unit, note: MailNote): Promise<void> {
  const stretches = await stretchesOf(unit.db, note);
  for (const { roomCode, threadId, seqs } of stretches)
    await unit.note(roomCode, "message.delivered", { sessionID: note.sessionID, threadId, seqs });
  for (const code of new Set(stretches.map(({ roomCode }) => roomCode))) {
    const { streak } = await unit.db.room.update({ where: { code }, data: { streak: { increment: 1 } } });
    if (streak === MAX_STREAK) await announcePause(unit, code);
  }
}

async function announcePause(unit: Unit, roomCode: string): Promise<void> {
  await unit.note(roomCode, "room.paused", { deliveries: MAX_STREAK });
  const text = `Room ${roomCode} is paused: its agents have woken each other ${MAX_STREAK} times with no word from a person. New messages are kept. Type anything in a member's session to go on.`;
  for (const { sessionID } of await unit.db.member.findMany({ where: { roomCode } }))
    await postNotice(unit, sessionID, text);
}

/** The senders were told that their messages would follow, so they are told that they will not. */
async function reportFailure(unit: Unit, note: MailNote): Promise<void> {
  const { db } = unit;
  const { sessionID, first, last, reason = "" } = note;
  await db.mail.updateMany({
    where: { sessionID, position: { gte: first, lte: last } },
    data: { failure: reason },
  });
  for (const { roomCode, threadId, seqs } of await stretchesOf(db, note)) {
    await unit.note(roomCode, "message.undelivered", { sessionID, threadId, seqs, reason });
    const recipient = await db.participant.findFirstOrThrow({ where: { threadId, sessionID } });
    const where = { threadId, seq: { in: seqs } };
    for (const { senderSessionID, _count } of await db.message.groupBy({
      by: "senderSessionID",
      where,
      _count: true,
    })) {
      const text = `${plural(_count, "message")} from this session did not reach ${recipient.alias}, and can be read in thread ${threadId}. ${reason}`;
      await postNotice(unit, senderSessionID, text);
    }
  }
}

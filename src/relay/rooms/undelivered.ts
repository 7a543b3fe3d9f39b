import { plural } from "../../contract/text.ts";
import type { Transaction } from "../engine/transaction.ts";
import { postNotice } from "../hosts/inboxes.ts";
import type { Db } from "../store/store.ts";
import { type Selection, type Stretch, stretchesOf } from "./mailbox.ts";

/** The senders were told that their messages would follow, so they are told that they will not. */
export async function giveUpMail(tx: Transaction, which: Selection, reason: string): Promise<void> {
  const { db } = tx;
  const { sessionID } = which;
  const stretches = await stretchesOf(db, { ...which, failure: null });
  await db.mail.updateMany({ where: { ...which, failure: null }, data: { failure: reason } });
  for (const { roomCode, threadId, seqs } of stretches) {
    await tx.note(roomCode, "message.undelivered", { sessionID, threadId, seqs, reason });
    const recipient = await db.participant.findFirstOrThrow({ where: { threadId, sessionID } });
    for (const [senderSessionID, count] of await countBySender(db, { threadId, seqs })) {
      const text = `${plural(count, "message")} from this session did not reach ${recipient.alias}, and can be read in thread ${threadId}. ${reason}`;
      await postNotice(tx, senderSessionID, text);
    }
  }
}

/** It asks for a range, because a paused room can hold more messages than a query can name. */
async function countBySender(
  db: Db,
  { threadId, seqs }: Omit<Stretch, "roomCode">,
): Promise<Map<string, number>> {
  const rows = await db.message.findMany({
    where: { threadId, seq: { gte: seqs[0], lte: seqs.at(-1) } },
    select: { seq: true, senderSessionID: true },
  });
  const wanted = new Set(seqs);
  const counts = new Map<string, number>();
  for (const { seq, senderSessionID } of rows)
    if (wanted.has(seq)) counts.set(senderSessionID, (counts.get(senderSessionID) ?? 0) + 1);
  return counts;
}

import type { Message } from "../../contract/rooms.ts";
import type { Transaction } from "../store/store.ts";

export interface Page {
  threadId: string;
  /** Forwards from a position, or backwards from one. */
  seq: { gt: number } | { lt: number };
  limit?: number;
  bytes: number;
}

/** What a message's other fields add to its text in JSON. */
const FIELD_BYTES = 160;

/** As many messages as fit, but at least one, oldest first. No text is loaded that is not returned. */
export async function readPage(db: Transaction, { threadId, seq, limit, bytes }: Page): Promise<Message[]> {
  const sizes = await db.message.findMany({
    where: { threadId, seq },
    select: { seq: true, bytes: true },
    orderBy: { seq: "gt" in seq ? "asc" : "desc" },
    take: limit,
  });
  let total = 0;
  const fitting = sizes.filter((each, index) => {
    total += each.bytes + FIELD_BYTES;
    return index === 0 || total <= bytes;
  });
  const ends = [fitting[0]?.seq ?? 0, fitting.at(-1)?.seq ?? 0];
  const where = { threadId, seq: { gte: Math.min(...ends), lte: Math.max(...ends) } };
  return (await db.message.findMany({ where, orderBy: { seq: "asc" } })).map(asMessage);
}

export function asMessage(row: Omit<Message, "createdAt"> & { createdAt: number }): Message {
  const { seq, senderSessionID, senderAlias, messageType, text } = row;
  const createdAt = new Date(row.createdAt).toISOString();
  return { seq, senderSessionID, senderAlias, messageType, text, createdAt };
}

export async function countUnread(db: Transaction, threadId: string, sessionID: string): Promise<number> {
  const part = await db.participant.findFirst({ where: { threadId, sessionID } });
  if (!part) return 0;
  return db.message.count({
    where: { threadId, seq: { gt: part.readSeq }, senderSessionID: { not: sessionID } },
  });
}

import type { Message } from "../../contract/rooms.ts";
import type { Db } from "../store/store.ts";

export interface Page {
  threadId: string;
  /** Forwards from a position, or backwards from one. */
  seq: { gt: number } | { lt: number };
  limit?: number;
  bytes: number;
}

/** As many messages as fit as JSON, but at least one, oldest first. */
export async function readPage(db: Db, { threadId, seq, limit, bytes }: Page): Promise<Message[]> {
  const query = { where: { threadId, seq }, orderBy: { seq: "gt" in seq ? "asc" : "desc" } } as const;
  // By the stored sizes first, so that a long thread's texts are not all loaded.
  const sizes = await db.message.findMany({ ...query, select: { bytes: true }, take: limit });
  const rows = await db.message.findMany({
    ...query,
    take: fitting(sizes, bytes, (each) => each.bytes).length,
  });
  const page = fitting(rows.map(asMessage), bytes, (each) => Buffer.byteLength(JSON.stringify(each)));
  return page.toSorted((a, b) => a.seq - b.seq);
}

function fitting<Item>(items: Item[], bytes: number, sizeOf: (item: Item) => number): Item[] {
  let total = 0;
  return items.filter((item, index) => {
    total += sizeOf(item);
    return index === 0 || total <= bytes;
  });
}

export function asMessage(row: Omit<Message, "createdAt"> & { createdAt: number }): Message {
  const { seq, senderSessionID, senderAlias, messageType, text } = row;
  const createdAt = new Date(row.createdAt).toISOString();
  return { seq, senderSessionID, senderAlias, messageType, text, createdAt };
}

export async function countUnread(db: Db, threadId: string, sessionID: string): Promise<number> {
  const part = await db.participant.findFirst({ where: { threadId, sessionID } });
  if (!part) return 0;
  return db.message.count({
    where: { threadId, seq: { gt: part.readSeq }, senderSessionID: { not: sessionID } },
  });
}

import { RelayError } from "../../contract/errors.ts";
import type { Input, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { Transcript } from "../../contract/rooms.ts";
import type { Transaction } from "../engine/transaction.ts";
import { findRoom, readRoom, type Source, sessionOf } from "./directory.ts";
import { asMarkdown } from "./markdown.ts";
import { countUnread, readPage } from "./messages.ts";
import { findThread, readThreads, threadsOf } from "./threads.ts";

const LONGEST_PAGE = 500;
/** OpenCode cuts a tool's output at 50 KiB, which would leave broken JSON. */
const TOOL_PAGE_BYTES = 40 * 1024;
const VIEW_PAGE_BYTES = 1024 * 1024;
const EXPORT_BYTES = 32 * 1024 * 1024;

export async function listThreads(
  source: Source,
  { scope = "session", roomCode }: Input<"thread_list">,
  caller: Caller,
): Promise<Output<"thread_list">> {
  const { db } = source;
  const { sessionID } = caller;
  const isOwn = scope === "session" && sessionID !== undefined;
  const room = isOwn && roomCode === undefined ? undefined : await findRoom(source, { roomCode }, caller);
  const found = isOwn ? await threadsOf(db, sessionID) : await readThreads(db, { roomCode: room?.roomCode });
  const threads = found
    .filter(({ thread }) => !room || thread.roomCode === room.roomCode)
    .map(async ({ thread, participants }) => ({
      ...thread,
      participants: participants.map(({ alias }) => alias),
      unread: sessionID ? await countUnread(db, thread.threadId, sessionID) : 0,
    }));
  return { threads: await Promise.all(threads) };
}

export async function listMessages(
  source: Source,
  { threadId, afterSeq = 0, limit = LONGEST_PAGE }: Input<"message_list">,
  caller: Caller,
): Promise<Output<"message_list">> {
  const { latestSeq } = (await findThread(source, threadId, caller)).thread;
  const page = {
    threadId,
    seq: { gt: afterSeq },
    limit: Math.min(limit, LONGEST_PAGE),
    bytes: TOOL_PAGE_BYTES,
  };
  const messages = await readPage(source.db, page);
  return { threadId, messages, latestSeq, hasMore: (messages.at(-1)?.seq ?? afterSeq) < latestSeq };
}

export async function markRead(
  tx: Transaction,
  { threadId, seq }: Input<"message_mark_read">,
  caller: Caller,
): Promise<Output<"message_mark_read">> {
  const { db } = tx;
  const sessionID = sessionOf(caller);
  const { latestSeq, roomCode } = (await findThread(tx, threadId, caller)).thread;
  if (seq > latestSeq)
    throw new RelayError("INVALID_INPUT", `Thread ${threadId} ends at ${latestSeq}. Pass a seq up to that.`);
  const { readSeq } = await db.participant.findFirstOrThrow({ where: { threadId, sessionID } });
  if (seq > readSeq) {
    await db.participant.updateMany({ where: { threadId, sessionID }, data: { readSeq: seq } });
    await tx.note(roomCode, "message.read", { sessionID, threadId, seq });
  }
  return { threadId, readSeq: Math.max(seq, readSeq), unread: await countUnread(db, threadId, sessionID) };
}

export async function exportTranscript(
  source: Source,
  { threadId, format = "json", afterSeq = 0 }: Input<"transcript_export">,
  caller: Caller,
): Promise<Transcript> {
  const conversation = await findThread(source, threadId, caller);
  const { thread, participants } = conversation;
  const messages = await readPage(source.db, { threadId, seq: { gt: afterSeq }, bytes: EXPORT_BYTES });
  const reached = messages.at(-1)?.seq ?? thread.latestSeq;
  return {
    thread,
    participants,
    ...(format === "json" ? { messages } : { markdown: asMarkdown(conversation, messages) }),
    continuesAfterSeq: reached < thread.latestSeq ? reached : undefined,
  };
}

export async function listRooms(
  source: Source,
  { limit, offset, teams = true }: Input<"room_list">,
): Promise<Output<"room_list">> {
  const { db } = source;
  const where = teams ? {} : { runId: null };
  const rows = await db.room.findMany({
    where,
    orderBy: { createdAt: "desc" },
    skip: offset,
    take: Math.min(limit, LONGEST_PAGE),
  });
  const rooms = rows.map(async ({ code: roomCode }) => {
    const room = await readRoom(source, roomCode);
    const { _sum } = await db.thread.aggregate({ where: { roomCode }, _sum: { latestSeq: true } });
    return room ? [{ ...room, messageCount: _sum.latestSeq ?? 0 }] : [];
  });
  return { rooms: (await Promise.all(rooms)).flat(), total: await db.room.count({ where }) };
}

export async function showRoom(
  source: Source,
  { roomCode, threadId, beforeSeq, limit }: Input<"room_transcript">,
  caller: Caller,
): Promise<Output<"room_transcript">> {
  const room = await findRoom(source, { roomCode }, caller);
  const found = await readThreads(source.db, { roomCode, id: threadId });
  if (threadId !== undefined && found.length === 0)
    throw new RelayError(
      "NOT_FOUND",
      `Room ${roomCode} has no such thread. Leave out threadId to see them all.`,
    );
  const threads = found.map(async ({ thread, participants }) => {
    const messages = await readPage(source.db, {
      threadId: thread.threadId,
      seq: { lt: beforeSeq ?? thread.latestSeq + 1 },
      limit: Math.min(limit, LONGEST_PAGE),
      bytes: VIEW_PAGE_BYTES,
    });
    return { ...thread, participants, messages, hasEarlier: (messages[0]?.seq ?? 1) > 1 };
  });
  return { room, threads: await Promise.all(threads) };
}

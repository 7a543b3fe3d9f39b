import { RelayError } from "../../contract/errors.ts";
import type { Input } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { type Member, type Participant, type Room, Thread } from "../../contract/rooms.ts";
import { listed, oneLine } from "../../contract/text.ts";
import type { Transaction } from "../engine/transaction.ts";
import type { Db } from "../store/store.ts";
import { aliasesOf, findMember, findRoom, othersIn, readRoom, type Source, sessionOf } from "./directory.ts";
import { demandRight } from "./rights.ts";

const LONGEST_TITLE = 200;

export interface Conversation {
  room: Room;
  thread: Thread;
  participants: Participant[];
}

export function mainThreadId(roomCode: string): string {
  return `${roomCode}-main`;
}

export async function readThreads(
  db: Db,
  where: { id?: string | { in: string[] }; roomCode?: string | { in: string[] }; kind?: string },
): Promise<Omit<Conversation, "room">[]> {
  const rows = await db.thread.findMany({ where, orderBy: { createdAt: "asc" } });
  const everyone = await db.participant.findMany({ where: { threadId: { in: rows.map(({ id }) => id) } } });
  return rows.map(({ id, title, ...row }) => ({
    thread: Thread.parse({ ...row, threadId: id, title: title ?? undefined }),
    participants: everyone
      .filter(({ threadId }) => threadId === id)
      .map(({ sessionID, alias }) => ({ sessionID, alias })),
  }));
}

/** The threads that a session takes part in, in the rooms that it is still in. */
export async function threadsOf(db: Db, sessionID: string): Promise<Omit<Conversation, "room">[]> {
  const memberships = await db.member.findMany({ where: { sessionID } });
  const parts = await db.participant.findMany({ where: { sessionID } });
  return readThreads(db, {
    id: { in: parts.map(({ threadId }) => threadId) },
    roomCode: { in: memberships.map(({ roomCode }) => roomCode) },
  });
}

/** A model reaches only the threads that it takes part in. */
export async function findThread(source: Source, threadId: string, caller: Caller): Promise<Conversation> {
  const [found] = await readThreads(source.db, { id: threadId });
  const room = found && (await readRoom(source, found.thread.roomCode));
  const isCaller = ({ sessionID }: Participant): boolean => sessionID === caller.sessionID;
  const isInRoom = room?.members.some(isCaller);
  if (found && room && (caller.as === "person" || (isInRoom && found.participants.some(isCaller))))
    return { ...found, room };

  const own = caller.sessionID ? await threadsOf(source.db, caller.sessionID) : [];
  const ids = own.map(({ thread }) => thread.threadId).reverse();
  const valid = ids.length > 0 ? `Your threads are: ${listed(ids)}.` : "You take part in none yet.";
  throw isInRoom
    ? new RelayError("FORBIDDEN", `Only its participants may use thread ${threadId}. ${valid}`)
    : new RelayError("NOT_FOUND", `There is no thread ${oneLine(threadId, 60)} for you. ${valid}`);
}

export async function createThread(
  tx: Transaction,
  { kind, participantSessionIDs, title, roomCode }: Input<"thread_create">,
  caller: Caller,
): Promise<Omit<Conversation, "room">> {
  const room = await findRoom(tx, { roomCode }, caller);
  const creator = findMember(room, sessionOf(caller));
  demandRight(room, creator, `open a ${kind} thread`);
  const members = [...new Set([creator, ...participantSessionIDs.map((name) => findMember(room, name))])];
  const [, other, ...more] = members;
  if (!other || (kind === "direct" && more.length > 0)) {
    const others = aliasesOf(othersIn(room, creator)) || "nobody yet";
    throw new RelayError(
      "INVALID_INPUT",
      `A ${kind} thread needs ${kind === "direct" ? "exactly" : "at least"} one participant besides you. Choose from: ${others}.`,
    );
  }
  const heading = title ? oneLine(title, LONGEST_TITLE) : undefined;
  return kind === "direct"
    ? directThread(tx, room.roomCode, [creator, other], heading)
    : openThread(tx, { roomCode: room.roomCode, kind, title: heading }, members);
}

/** Two members have one direct thread for each title, and one without. It is opened when first needed. */
export async function directThread(
  tx: Transaction,
  roomCode: string,
  pair: [Member, Member],
  title?: string,
): Promise<Omit<Conversation, "room">> {
  const parts = await tx.db.participant.findMany({
    where: { sessionID: { in: pair.map(({ sessionID }) => sessionID) }, threadId: { startsWith: roomCode } },
  });
  const ids = parts.map(({ threadId }) => threadId);
  const shared = ids.filter((id, index) => ids.indexOf(id) !== index);
  const threads = await readThreads(tx.db, { id: { in: shared }, kind: "direct" });
  const existing = threads.find(({ thread }) => thread.title === title);
  return existing ?? openThread(tx, { roomCode, kind: "direct", title }, pair);
}

export async function openThread(
  tx: Transaction,
  { threadId: given, ...fields }: Omit<Thread, "threadId" | "latestSeq"> & { threadId?: string },
  members: Member[],
): Promise<Omit<Conversation, "room">> {
  const { db, now: createdAt } = tx;
  const { roomCode, kind, title } = fields;
  const threadId = given ?? `${roomCode}-${(await db.thread.count({ where: { roomCode } })) + 1}`;
  const participants = members.map(({ sessionID, alias }) => ({ sessionID, alias }));
  await tx.insert("thread", { id: threadId, ...fields, createdAt });
  await tx.insert(
    "participant",
    participants.map((each) => ({ ...each, threadId })),
  );
  const aliases = members.map(({ alias }) => alias);
  await tx.note(roomCode, "thread.created", { threadId, kind, title, participants: aliases });
  return { thread: { threadId, ...fields, latestSeq: 0 }, participants };
}

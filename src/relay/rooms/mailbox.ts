import { RelayError } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import type { Input, Output } from "../../contract/operations/index.ts";
import type { Member, Room } from "../../contract/rooms.ts";
import { MAX_REQUESTS_OF_A_TURN } from "../../contract/turns.ts";
import { countWaitingMail } from "../../machines/inbox/mail.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readInbox, sendToInbox } from "../hosts/inboxes.ts";
import type { Db } from "../store/store.ts";
import { isGoing } from "./directory.ts";
import { asMessage } from "./messages.ts";

/** What the line above each message adds to a prompt. */
const HEADER_BYTES = 100;
const HELD = { position: null, failure: null };

export interface Envelope {
  threadId: string;
  seq: number;
  bytes: number;
}

/** Part of one session's mailbox: a range of positions, or what a paused room holds back. */
export interface Selection {
  sessionID: string;
  position: { gte: number; lte: number } | null;
  roomCode?: string;
  failure?: null;
}

export function rangeOf({ sessionID, first, last }: Input<"mail_read">): Selection {
  return { sessionID, position: { gte: first, lte: last } };
}

/** Returns the id of the mail. A paused room holds it back. */
export async function enqueue(
  tx: Transaction,
  { roomCode, state }: Room,
  recipient: Member,
  envelope: Envelope,
): Promise<number> {
  const { sessionID } = recipient;
  await refuseIfFull(tx, recipient);
  const position = state === "paused" ? null : await handToInbox(tx, sessionID, envelope.bytes);
  return (await tx.db.mail.create({ data: { ...envelope, roomCode, sessionID, position } })).id;
}

/** Sends on, in order, what the room held back while it was paused. Returns how much that was. */
export async function releaseHeldMail(tx: Transaction, roomCode: string): Promise<number> {
  const held = await tx.db.mail.findMany({ where: { roomCode, ...HELD }, orderBy: { id: "asc" } });
  for (const { id, sessionID, bytes } of held) {
    const position = await handToInbox(tx, sessionID, bytes);
    await tx.db.mail.updateMany({ where: { id }, data: { position } });
  }
  return held.length;
}

export async function readMail(
  db: Db,
  { sessionID, first, last }: Input<"mail_read">,
): Promise<Output<"mail_read">> {
  const messages: Output<"mail_read">["messages"] = [];
  for (const { roomCode, threadId, seqs } of await stretchesOf(db, rangeOf({ sessionID, first, last }))) {
    const { kind } = await db.thread.findUniqueOrThrow({ where: { id: threadId } });
    const threadKind = kind === "direct" ? "direct" : "group";
    const hasLeft = (await db.member.count({ where: { roomCode, sessionID } })) === 0;
    const rows = await db.message.findMany({
      where: { threadId, seq: { in: seqs } },
      orderBy: { seq: "asc" },
    });
    for (const row of rows) messages.push({ ...asMessage(row), roomCode, threadId, threadKind, hasLeft });
  }
  return { messages, more: await db.mail.count({ where: { sessionID, position: { gt: last } } }) };
}

export interface Stretch {
  roomCode: string;
  threadId: string;
  seqs: number[];
}

/** The mail in order, with neighbours from one thread taken together. */
export async function stretchesOf(db: Db, where: Selection): Promise<Stretch[]> {
  const rows = await db.mail.findMany({ where, orderBy: [{ position: "asc" }, { id: "asc" }] });
  const stretches: Stretch[] = [];
  for (const { roomCode, threadId, seq } of rows) {
    const latest = stretches.at(-1);
    if (latest?.threadId === threadId) latest.seqs.push(seq);
    else stretches.push({ roomCode, threadId, seqs: [seq] });
  }
  return stretches;
}

async function handToInbox(tx: Transaction, sessionID: string, bytes: number): Promise<number> {
  const latest = await tx.db.mail.findFirst({
    where: { sessionID, position: { not: null } },
    orderBy: { position: "desc" },
  });
  const position = (latest?.position ?? 0) + 1;
  const content = { kind: "mail", first: position, last: position, bytes: bytes + HEADER_BYTES } as const;
  // A pause would also hold back what a run has to tell its manager.
  const guarded = !(await managesOpenRun(tx, sessionID));
  const letter = { content, wakes: true, guarded, maxRequests: MAX_REQUESTS_OF_A_TURN };
  await sendToInbox(tx, sessionID, { type: "post", letter });
  return position;
}

async function managesOpenRun(tx: Transaction, sessionID: string): Promise<boolean> {
  for (const { runId } of await tx.db.participation.findMany({ where: { sessionID, workerId: null } }))
    if (await isGoing(tx, runId)) return true;
  return false;
}

async function refuseIfFull(tx: Transaction, { sessionID, alias }: Member): Promise<void> {
  const inbox = await readInbox(tx, sessionID);
  const held = await tx.db.mail.count({ where: { sessionID, ...HELD } });
  if (held + (inbox ? countWaitingMail(inbox.context) : 0) < limits.undeliveredMessages) return;
  throw new RelayError(
    "LIMIT_EXCEEDED",
    `${alias} has ${limits.undeliveredMessages} undelivered messages, so this one was not sent. Wait until that session has taken some.`,
  );
}

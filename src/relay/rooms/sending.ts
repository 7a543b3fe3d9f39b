import { RelayError } from "../../contract/errors.ts";
import type { Input } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { Member, Participant, Room, Sent } from "../../contract/rooms.ts";
import type { Transaction } from "../engine/transaction.ts";
import { aliasesOf, findMember, findRoom, othersIn, sessionOf } from "./directory.ts";
import { enqueue } from "./mailbox.ts";
import { demandRight } from "./rights.ts";
import { routeInTeam } from "./team-messages.ts";
import { type Conversation, directThread, findThread, mainThreadId } from "./threads.ts";

/** A message in one recipient's mailbox. */
export interface QueuedMail extends Participant {
  mailId: number;
}

/** What was committed. Each recipient's inbox then tells whether the mail was delivered. */
export interface Stored extends Sent {
  queued: QueuedMail[];
}

export async function sendToRoom(
  tx: Transaction,
  input: Input<"room_send">,
  caller: Caller,
): Promise<Stored> {
  const room = await findRoom(tx, input, caller);
  const sender = findMember(room, sessionOf(caller));
  demandRight(room, sender, "send messages");
  const target = targetOf(room, sender, input.targetAlias);
  const conversation = target
    ? { room, ...(await directThread(tx, room.roomCode, [sender, target])) }
    : await findThread(tx, mainThreadId(room.roomCode), caller);
  return send(tx, conversation, sender, { text: input.message, messageType: "message" });
}

export async function sendToThread(
  tx: Transaction,
  { threadId, message: text, messageType = "message" }: Input<"message_send">,
  caller: Caller,
): Promise<Stored> {
  const conversation = await findThread(tx, threadId, caller);
  const sender = findMember(conversation.room, sessionOf(caller));
  demandRight(conversation.room, sender, "send messages");
  if (!/^[\w.-]{1,40}$/.test(messageType))
    throw new RelayError(
      "INVALID_INPUT",
      "messageType is one word of at most 40 characters, such as question.",
    );
  return send(tx, conversation, sender, { text, messageType });
}

/** The one recipient, or undefined for a broadcast. */
function targetOf(room: Room, sender: Member, alias: string | undefined): Member | undefined {
  const others = othersIn(room, sender);
  if (others.length === 0) {
    const advice = room.runId
      ? "Its workers join in a moment."
      : "Give the user the code, and send once a session has joined.";
    throw new RelayError(
      "CONFLICT",
      `Nobody else is in room ${room.roomCode}, so nothing was sent. ${advice}`,
    );
  }
  if (alias === undefined) return room.kind === "private" ? others[0] : undefined;
  const target = findMember(room, alias);
  if (target.sessionID !== sender.sessionID) return target;
  throw new RelayError("INVALID_INPUT", `${sender.alias} is you. The others are: ${aliasesOf(others)}.`);
}

async function send(
  tx: Transaction,
  { room, thread, participants }: Conversation,
  sender: Member,
  { text, messageType }: { text: string; messageType: string },
): Promise<Stored> {
  const { roomCode, runId } = room;
  const { threadId } = thread;
  if (text.trim() === "")
    throw new RelayError("INVALID_INPUT", "message is blank. Write what you want to say.");
  const recipients = othersIn(room, sender).filter((member) =>
    participants.some(({ sessionID }) => sessionID === member.sessionID),
  );
  if (recipients.length === 0) {
    throw new RelayError(
      "CONFLICT",
      `Nobody else is in thread ${threadId}, so nothing was sent. In room ${roomCode} are: ${aliasesOf(room.members)}.`,
    );
  }

  const seq = thread.latestSeq + 1;
  const envelope = { threadId, seq, bytes: Buffer.byteLength(text) };
  const from = { senderSessionID: sender.sessionID, senderAlias: sender.alias };
  await tx.insert("message", { ...envelope, ...from, messageType, text, createdAt: tx.now });
  await tx.update("thread", { id: threadId }, { latestSeq: seq });
  await tx.note(roomCode, "message.sent", {
    ...envelope,
    ...from,
    to: recipients.map(({ alias }) => alias),
  });

  const stored: Stored = { roomCode, threadId, seq, recipients: [], queued: [] };
  if (runId) {
    const isDirect = thread.kind === "direct";
    return { ...stored, ...(await routeInTeam(tx, { runId, sender, recipients, isDirect, text })) };
  }
  for (const recipient of recipients) {
    const { sessionID, alias } = recipient;
    stored.queued.push({ sessionID, alias, mailId: await enqueue(tx, room, recipient, envelope) });
  }
  return stored;
}

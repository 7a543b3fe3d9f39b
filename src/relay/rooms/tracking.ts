import type { Recipient } from "../../contract/rooms.ts";
import { inboxId } from "../../machines/inbox/inbox.ts";
import { waitingMail } from "../../machines/inbox/mail.ts";
import { readUntil } from "../engine/read-until.ts";
import { type InboxSnapshot, readInbox } from "../hosts/inboxes.ts";
import type { Services } from "../services.ts";
import { MAX_STREAK } from "./directory.ts";
import type { QueuedMail } from "./sending.ts";

const PATIENCE_MS = 3000;

type Progress = Pick<Recipient, "status" | "reason">;

const queued = (reason: string): Progress => ({ status: "queued", reason });
const offered = queued("Its OpenCode has been handed the message and has not started the turn yet.");
const held = queued(
  `The room is paused after ${MAX_STREAK} deliveries with no word from a user. The message follows when one types in a member's session. Tell the user, and end your turn.`,
);
const delivered: Progress = {
  status: "delivered",
  reason: "Its turn has started. An answer will wake you, so do not wait for it.",
};

/** Tells what became of a message. Only the recipient's host knows whether it is idle, so this waits briefly for its report. */
export async function track(services: Services, mail: QueuedMail): Promise<Recipient> {
  const { sessionID, alias } = mail;
  const progress = await readUntil(
    services,
    { stream: inboxId(sessionID), patienceMs: PATIENCE_MS },
    () => progressOf(services, mail),
    (now) => now !== offered,
  );
  return { sessionID, alias, ...progress };
}

async function progressOf({ engine, hosts }: Services, { sessionID, mailId }: QueuedMail): Promise<Progress> {
  const { db } = engine.store;
  const where = { id: mailId };
  const { position } = await db.mail.findUniqueOrThrow({ where });
  const inbox = await readInbox(engine, sessionID);
  if (position !== null && inbox && isWaiting(inbox, position)) {
    const ownership = await db.claim.findUnique({ where: { subject: sessionID } });
    return whyWaiting(inbox, hosts.isConnected(ownership?.hostId));
  }
  // Read after the inbox, which may have given the message up just now.
  const { failure } = await db.mail.findUniqueOrThrow({ where });
  if (failure !== null)
    return { status: "undelivered", reason: `${failure} The message stays in the thread.` };
  return position === null ? held : delivered;
}

function isWaiting({ context }: InboxSnapshot, position: number): boolean {
  return waitingMail(context).some(({ first, last }) => first <= position && position <= last);
}

function whyWaiting(inbox: InboxSnapshot, isOpen: boolean): Progress {
  const { pause, sessionID } = inbox.context;
  if (pause !== null)
    return queued(`A user has paused delivery to it. The message follows after /relay-resume ${sessionID}.`);
  if (!isOpen)
    return queued(
      "Its OpenCode is closed, or out of touch. The message follows when that session is in use again.",
    );
  return inbox.matches({ busy: "offered" })
    ? offered
    : queued("It is busy. The message follows when its turn ends.");
}

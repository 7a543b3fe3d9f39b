import type { SnapshotFrom } from "xstate";
import type { Delivery } from "../../contract/operations/sessions.ts";
import type { inboxChart } from "../../machines/inbox/chart.ts";
import { type InboxEvent, inboxId } from "../../machines/inbox/inbox.ts";
import { countWaitingMail } from "../../machines/inbox/mail.ts";
import type { Reader } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";

export type InboxSnapshot = SnapshotFrom<typeof inboxChart>;

export async function readInbox(reader: Reader, sessionID: string): Promise<InboxSnapshot | undefined> {
  return (await reader.actor(inboxId(sessionID)))?.snapshot as InboxSnapshot | undefined;
}

/** An inbox comes into being with its first event. */
export async function sendToInbox(tx: Transaction, sessionID: string, event: InboxEvent): Promise<void> {
  const id = inboxId(sessionID);
  if (!(await tx.actor(id))) await tx.create("inbox", id, { sessionID });
  await tx.send<"inbox">(id, event);
}

export function deliveryOf(inbox: InboxSnapshot | undefined): Omit<Delivery, "sessionID" | "open"> {
  if (!inbox) return { state: "idle", waiting: 0 };
  const { pause, queue, current } = inbox.context;
  const prompts = current && !inbox.matches({ busy: "delivered" }) ? [current.letter, ...queue] : queue;
  // One mail prompt stands for many messages.
  const waiting =
    countWaitingMail(inbox.context) + prompts.filter(({ content }) => content.kind !== "mail").length;
  if (inbox.matches("gone")) return { state: "gone", waiting };
  if (pause !== null) return { state: "paused", pausedBecause: pause, waiting };
  return { state: inbox.matches("busy") ? "busy" : "idle", waiting };
}

/** Adds a text to a session's chat, and starts no turn. */
export function postNotice(tx: Transaction, sessionID: string, text: string): Promise<void> {
  const letter = { content: { kind: "notice", text }, wakes: false, guarded: false } as const;
  return sendToInbox(tx, sessionID, { type: "post", letter });
}

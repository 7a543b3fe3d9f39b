import type { QueuedPrompt } from "../../contract/prompts.ts";
import { MAIL_BYTES_PER_TURN, type MailContent } from "../../contract/prompts.ts";
import type { Outputs } from "../commands.ts";
import type { Inbox } from "./inbox.ts";

// Mail has no sender that would follow it up, so the inbox itself batches it and tries it again.

const MAX_FAILURES = 3;

/** What the notes `mail.delivered` and `mail.undelivered` hold. */
export interface MailNote {
  sessionID: string;
  first: number;
  last: number;
  reason?: string;
}

/** The two prompts as one, if they are consecutive mail that fits into one turn, or else as they are. */
export function joined(earlier: QueuedPrompt | undefined, later: QueuedPrompt | undefined): QueuedPrompt[] {
  if (earlier?.content.kind === "mail" && later?.content.kind === "mail") {
    const { first, last } = later.content;
    const bytes = earlier.content.bytes + later.content.bytes;
    if (first === earlier.content.last + 1 && bytes <= MAIL_BYTES_PER_TURN)
      return [{ ...later, content: { ...earlier.content, last, bytes } }];
  }
  return [earlier, later].filter((prompt) => prompt !== undefined);
}

export function putBack(inbox: Inbox, prompt: QueuedPrompt): void {
  inbox.queue.unshift(...joined(prompt, inbox.queue.shift()));
}

/** A host can also fail after the turn has started. That mail is in the session, and would be doubled. */
export function tryMailAgain(inbox: Inbox, reason: string, out: Outputs): void {
  if (!inbox.current || inbox.current.arrived) return;
  const { letter: prompt } = inbox.current;
  const { content } = prompt;
  if (content.kind !== "mail") return;
  const failures = (content.failures ?? 0) + 1;
  if (failures < MAX_FAILURES) putBack(inbox, { ...prompt, content: { ...content, failures } });
  else noteUndelivered(inbox, prompt, reason, out);
}

/** Notes the delivery once, at the turn's start, or at its end if no start was reported. */
export function noteDelivered({ sessionID, current }: Inbox, out: Outputs): void {
  if (current?.letter.content.kind !== "mail" || current.arrived) return;
  const { first, last } = current.letter.content;
  current.arrived = true;
  out.note("mail.delivered", { sessionID, first, last } satisfies MailNote);
}

export function noteUndelivered(
  { sessionID }: Inbox,
  { content }: QueuedPrompt,
  reason: string,
  out: Outputs,
): void {
  if (content.kind !== "mail") return;
  const { first, last } = content;
  out.note("mail.undelivered", { sessionID, first, last, reason } satisfies MailNote);
}

/** Without this, a user who stepped into a turn would not know why no more messages come. */
export function announcePause(inbox: Inbox, { content }: QueuedPrompt, out: Outputs): void {
  if (content.kind !== "mail") return;
  const { sessionID } = inbox;
  const message = `You stepped in, so relayed messages for this session now wait. To get them: /relay-resume ${sessionID}`;
  out.execute(inbox, sessionID, { type: "toast.show", input: { message, variant: "info" } });
}

/** Mail has no sender that would say why its turn ended in the middle. */
export function announceStop(inbox: Inbox, { content }: QueuedPrompt, out: Outputs): void {
  if (content.kind !== "mail") return;
  const { sessionID } = inbox;
  const message = `A turn that a relayed message started in ${sessionID} kept going without an end, and was stopped.`;
  out.execute(inbox, sessionID, { type: "toast.show", input: { message, variant: "warning" } });
}

/** The mail with which no turn has started yet, in order. */
export function waitingMail({ current, queue }: Inbox): MailContent[] {
  const prompts = current && !current.arrived ? [current.letter, ...queue] : queue;
  return prompts.map(({ content }) => content).filter((content) => content.kind === "mail");
}

export function countWaitingMail(inbox: Inbox): number {
  return waitingMail(inbox).reduce((sum, { first, last }) => sum + last - first + 1, 0);
}

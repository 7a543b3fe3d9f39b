import type { QueuedPrompt } from "../../contract/prompts.ts";
import type { TurnResult } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import type { Outputs, Stamped } from "../commands.ts";
import { vocabularyOf } from "../vocabulary.ts";
import type { Ending, Inbox, InboxEvent, Sender } from "./inbox.ts";
import {
  announcePause,
  announceStop,
  joined,
  noteDelivered,
  noteUndelivered,
  putBack,
  tryMailAgain,
} from "./mail.ts";

const DELETED = "The session was deleted.";

const { act, actOn, when, whenOn } = vocabularyOf<Inbox, Stamped<InboxEvent>>();

export const guards = {
  isPaused: when((inbox) => inbox.pause !== null),
  isNotPaused: when((inbox) => inbox.pause === null),
  promptsWait: when((inbox) => inbox.queue.length > 0),
  isAboutCurrentPrompt: whenOn(
    ["turn.news", "session.prompt.done", "effect.failed"],
    (inbox, { key }) => key === inbox.current?.key,
  ),
  sessionIsOccupied: whenOn("turn.news", (_, { news }) => news.kind === "occupied"),
  turnHasStarted: whenOn("turn.news", (_, { news }) => news.kind === "started"),
  sessionWasMissing: whenOn("session.prompt.done", (_, { result }) => result.outcome.kind === "gone"),
};

export const actions = {
  enqueue: actOn("post", (inbox, { letter: prompt }, out) => {
    inbox.queue.push(...joined(inbox.queue.pop(), prompt));
    if (inbox.pause !== null) tellPaused(out, prompt, inbox.pause);
  }),

  offerNextPrompt: act((inbox, out) => {
    const prompt = inbox.queue.shift();
    if (!prompt) return;
    const input = { sessionID: inbox.sessionID, letter: prompt };
    const key = out.execute(inbox, inbox.sessionID, { type: "session.prompt", input });
    inbox.current = { key, letter: prompt, withdrawn: false };
  }),

  forwardProgress: actOn("turn.news", (inbox, { news }, out) => {
    const sender = inbox.current?.letter.sender;
    if (sender) out.tell<"sender">(sender.id, { type: "turn.news", generation: sender.generation, news });
  }),

  noteDelivered: act(noteDelivered),

  closeTurn: actOn("session.prompt.done", (inbox, { result }, out) => closeTurn(inbox, result, out)),

  closeFailedTurn: actOn("effect.failed", (inbox, { reason }, out) =>
    closeTurn(inbox, { outcome: { kind: "never_started", reason } }, out),
  ),

  cancel: actOn("withdraw", (inbox, { sender }, out) => {
    if (inbox.current && isFrom(inbox.current.letter, sender)) {
      inbox.current.withdrawn = true;
      out.halt(inbox.current.key);
    }
    for (const prompt of inbox.queue)
      if (isFrom(prompt, sender)) tellEnded(out, prompt, { kind: "withdrawn" });
    inbox.queue = inbox.queue.filter((prompt) => !isFrom(prompt, sender));
  }),

  pause: actOn("pause", (inbox, { reason }, out) => pause(inbox, reason, out)),

  resume: act((inbox, out) => {
    if (inbox.pause === null) return;
    inbox.pause = null;
    for (const { sender } of inbox.queue) {
      if (sender) out.tell<"sender">(sender.id, { type: "delivery.resumed", generation: sender.generation });
    }
  }),

  returnAllPrompts: act((inbox, out) => {
    for (const prompt of inbox.queue) noteUndelivered(inbox, prompt, DELETED, out);
    if (inbox.current) {
      if (!inbox.current.arrived) noteUndelivered(inbox, inbox.current.letter, DELETED, out);
      out.halt(inbox.current.key);
      inbox.queue.unshift(inbox.current.letter);
    }
    for (const prompt of inbox.queue) tellEnded(out, prompt, { kind: "gone" });
    inbox.current = null;
    inbox.queue = [];
  }),

  returnPrompt: actOn("post", (inbox, { letter: prompt }, out) => {
    noteUndelivered(inbox, prompt, DELETED, out);
    tellEnded(out, prompt, { kind: "gone" });
  }),
};

function closeTurn(inbox: Inbox, { outcome, usage }: TurnResult, out: Outputs): void {
  if (!inbox.current) return;
  const { letter: prompt, withdrawn } = inbox.current;
  if (outcome.kind === "never_started") tryMailAgain(inbox, outcome.reason, out);
  else if (outcome.kind !== "deferred") noteDelivered(inbox, out);
  inbox.current = null;

  if (outcome.kind === "deferred" && !withdrawn) {
    putBack(inbox, prompt);
    if (inbox.pause !== null) tellPaused(out, prompt, inbox.pause);
    return;
  }
  if (outcome.kind === "taken_over" && prompt.guarded) {
    const deed = outcome.how === "typed" ? "typed into" : "aborted";
    pause(inbox, `A user ${deed} a turn that the relay had started.`, out);
    announcePause(inbox, prompt, out);
  }
  if (outcome.kind === "looped" || outcome.kind === "repeated") announceStop(inbox, prompt, out);
  tellEnded(out, prompt, outcome.kind === "deferred" ? { kind: "withdrawn" } : outcome, usage);
}

function pause(inbox: Inbox, reason: string, out: Outputs): void {
  inbox.pause = reason;
  for (const prompt of inbox.queue) tellPaused(out, prompt, reason);
}

function isFrom(prompt: QueuedPrompt, sender: Sender): boolean {
  return prompt.sender?.id === sender.id && prompt.sender.generation === sender.generation;
}

function tellPaused(out: Outputs, { sender }: QueuedPrompt, reason: string): void {
  if (sender)
    out.tell<"sender">(sender.id, { type: "delivery.paused", generation: sender.generation, reason });
}

/** Two events, because a turn's cost still counts when its outcome comes too late and is ignored. */
function tellEnded(out: Outputs, { sender }: QueuedPrompt, outcome: Ending, usage?: Usage): void {
  if (!sender) return;
  const { id, generation } = sender;
  out.tell<"sender">(id, { type: "turn.settled", generation, usage });
  out.tell<"sender">(id, { type: "turn.ended", generation, outcome });
}

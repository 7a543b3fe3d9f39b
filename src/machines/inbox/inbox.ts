import type { QueuedPrompt } from "../../contract/prompts.ts";
import type { TurnOutcome, TurnProgress } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import type { EffectEvent, Outputs } from "../commands.ts";

export interface Inbox {
  id: string;
  serial: number;
  sessionID: string;
  queue: QueuedPrompt[];
  /** The prompt that is with the host. Mail has `arrived` once a turn has started with it. */
  current: { key: string; letter: QueuedPrompt; withdrawn: boolean; arrived?: true } | null;
  /** Why a user has paused delivery. */
  pause: string | null;
}

export interface InboxInput {
  sessionID: string;
}

export type Sender = NonNullable<QueuedPrompt["sender"]>;

export type InboxEvent =
  | { type: "post"; letter: QueuedPrompt }
  | { type: "withdraw"; sender: Sender }
  | { type: "pause"; reason: string }
  | { type: "resume" }
  | { type: "session.deleted" }
  | { type: "turn.news"; key: string; news: TurnProgress }
  | EffectEvent<"session.prompt">;

export type Ending = Exclude<TurnOutcome, { kind: "deferred" }>;

/** What an inbox tells a prompt's sender. Each prompt gets one `turn.settled`, and then one `turn.ended`. */
export type DeliveryEvent =
  | { type: "turn.news"; generation: number; news: TurnProgress }
  | { type: "turn.settled"; generation: number; usage?: Usage }
  | { type: "turn.ended"; generation: number; outcome: Ending }
  | { type: "delivery.paused"; generation: number; reason: string }
  | { type: "delivery.resumed"; generation: number };

export function inboxId(sessionID: string): string {
  return `inbox:${sessionID}`;
}

/** An inbox comes into being with its first event. */
export function tellInbox(out: Outputs, sessionID: string, event: InboxEvent): void {
  out.spawn("inbox", inboxId(sessionID), { sessionID });
  out.tell<"inbox">(inboxId(sessionID), event);
}

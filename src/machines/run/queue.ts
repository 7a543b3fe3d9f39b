import type { Cooldowns } from "../worker/worker.ts";
import { announce } from "./announce.ts";
import { readSettingsLater } from "./new-settings.ts";
import { act, actOn, type Run, when, whenOn } from "./run.ts";

// A run's side of the queue. The hub decides whose turn it is, since that depends on the project's other runs.

/** How long the queue waits for the answer to a question, before it goes on without that run. */
const ANSWER_WITHIN_MS = 20_000;

export interface QueuePlace {
  /** The lowest is next. */
  order: number;
  /** False once it has had its turn. */
  waiting: boolean;
  /** When the first run of its batch was added. The runs of a batch get one summary. */
  since: number;
  summarized?: boolean;
  /** It follows up a run that is not over yet. */
  awaitsParent?: boolean;
}

export type QueueEvent =
  /** With `pause`, it takes its turn and waits for the user before it spends anything. */
  | {
      type: "queue.turn";
      cooldowns: Cooldowns;
      predecessor?: Pick<Run, "follows" | "earlier">;
      pause?: string;
    }
  | { type: "queue.parent_ended"; pause?: string }
  | { type: "queue.moved"; order: number }
  /** One run for each chat gets the text. */
  | { type: "queue.summarized"; text?: string };

export const guards = {
  isQueued: when(isQueued),
  waitsForTurn: when((run) => isQueued(run) && run.unapproved.length === 0),
  bringsPause: whenOn(["queue.turn", "queue.parent_ended"], (_, { pause }) => pause !== undefined),
};

export const actions = {
  takeTurn: actOn("queue.turn", (run, { cooldowns, predecessor, pause }, out) => {
    if (run.queue) run.queue.waiting = false;
    Object.assign(run, { startedAt: out.now, pausedMs: undefined, cooldowns }, predecessor);
    if (pause) run.pause = { by: "person", reason: pause, since: out.now };
    // The runs before it may have added tests or dependencies.
    readSettingsLater(run, out);
  }),

  noteParentEnded: actOn("queue.parent_ended", (run, { pause }, out) => {
    if (run.queue) run.queue.awaitsParent = false;
    if (pause) run.pause = { by: "person", reason: pause, since: out.now };
  }),

  takeOrder: actOn("queue.moved", (run, { order }) => {
    if (run.queue) run.queue.order = order;
  }),

  takeQueueSummary: actOn("queue.summarized", (run, { text }, out) => {
    if (run.queue) run.queue.summarized = true;
    if (text) announce(run, out, { kind: "queue", text });
  }),

  awaitAnswer: act((run) => {
    run.justBlocked = true;
  }),

  stopAwaitingAnswer: act((run) => {
    run.justBlocked = undefined;
  }),
};

export const delays = { answerTime: ANSWER_WITHIN_MS };

/** It has not had its turn. It may be paused or await an approval meanwhile. */
export function isQueued({ queue, end }: Run): boolean {
  return queue?.waiting === true && end === null;
}

import type { FailureRecord } from "../../contract/failures.ts";
import { effectKey, type Outputs } from "../commands.ts";
import { type Sender, tellInbox } from "../inbox/inbox.ts";
import { MAX_MANAGER_MOVES } from "./authority.ts";
import { type Stop, stopsOf } from "./blockers.ts";
import { act, actOn, type Run } from "./run.ts";

// When the user and the manager are told something. The hub's presenter finds the words.

const MAX_MANAGER_WAKES = 6;
/** Enough to look something up and answer. A model that keeps calling tools is stopped. */
const MAX_REQUESTS_TO_ANSWER = 8;

export type News =
  | { kind: "stop"; stop: Stop }
  | { kind: "condition"; alias: string }
  | { kind: "question"; alias: string; text: string }
  | { kind: "fallback"; alias: string; failure: FailureRecord; model: string }
  | { kind: "restart"; alias: string; reason: string; model: string }
  | { kind: "checkout_changed"; alias: string; files: string[] }
  | { kind: "end" };

export interface Announcement {
  news: News;
  /** The key for its toast. Null while no OpenCode is there to show one. */
  toastKey: string | null;
  /** A notice is stored in the manager's chat, and costs no model request unless it wakes the manager. */
  chat: "none" | "notice" | "wake";
}

export const actions = {
  announceStops: act((run, out) => {
    // With its OpenCode closed, there is nobody to tell.
    const stops = stopsOf(run).filter((stop) => stop !== "host");
    for (const stop of stops) if (!run.announced.includes(stop)) announce(run, out, { kind: "stop", stop });
    run.announced = stops;
  }),

  passOnQuestion: actOn("question", (run, { alias, text }, out) => {
    announce(run, out, { kind: "question", alias, text }, "none");
    askManager(run, out, { alias, text, blocked: false });
  }),
};

export function announce(run: Run, out: Outputs, news: News, chat: Announcement["chat"] = "notice"): void {
  const toastKey = run.hostAway ? null : effectKey(run.id, ++run.serial);
  out.announce({ news, toastKey, chat } satisfies Announcement);
}

export function askManager(
  run: Run,
  out: Outputs,
  question: { alias: string; text: string; blocked: boolean },
): void {
  // A session that the relay made for the command line or for a peer knows nothing with which to answer.
  const knowsTheTask = run.origin === "command" || run.origin === "tool";
  const isTrusted = run.managerMoves < MAX_MANAGER_MOVES && run.managerWakes < MAX_MANAGER_WAKES;
  const wakes = knowsTheTask && isTrusted && !run.suspended;
  if (wakes) run.managerWakes += 1;
  const content = { kind: "question", runId: run.id, ...question } as const;
  const limited = wakes && { sender: asker(run), maxRequests: MAX_REQUESTS_TO_ANSWER };
  tellInbox(out, run.managerSessionID, {
    type: "post",
    letter: { content, wakes, guarded: false, ...limited },
  });
}

/** Takes back the questions that would still wake the manager's model, or that it is answering. */
export function cancelQuestions(run: Run, out: Outputs): void {
  tellInbox(out, run.managerSessionID, { type: "withdraw", sender: asker(run) });
}

/** All questions share one generation, since they are only ever canceled together. */
function asker(run: Run): Sender {
  return { id: run.id, generation: 1 };
}

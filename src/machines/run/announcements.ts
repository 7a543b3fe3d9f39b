import { isFromChat } from "../../contract/runs.ts";
import type { Outputs } from "../commands.ts";
import { type Sender, tellInbox } from "../inbox/inbox.ts";
import { announce } from "./announce.ts";
import { MAX_MANAGER_INTERVENTIONS } from "./authority.ts";
import { stopsOf } from "./blockers.ts";
import { act, actOn, type Run } from "./run.ts";

// When the user and the manager are told something.

const MAX_MANAGER_WAKES = 6;
/** Enough for the manager to look something up and answer. A model that keeps calling tools is stopped. */
const MAX_REQUESTS_TO_ANSWER = 8;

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

export function askManager(
  run: Run,
  out: Outputs,
  question: { alias: string; text: string; blocked: boolean },
): void {
  // A session that the relay made for the command line or for a peer knows nothing with which to answer.
  const knowsTheTask = isFromChat(run.origin);
  const isTrusted = run.managerMoves < MAX_MANAGER_INTERVENTIONS && run.managerWakes < MAX_MANAGER_WAKES;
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

import { type Classification, type FailureRecord, failureRecord } from "../../contract/failures.ts";
import { quote } from "../../contract/text.ts";
import { LONG_WAIT_MS, MAX_REQUESTS_OF_A_TURN } from "../../contract/turns.ts";
import type { Outputs } from "../commands.ts";
import { type Ending, tellInbox } from "../inbox/inbox.ts";
import { askTheOwner } from "./opening.ts";
import { act, actOn, type Task, when, whenOn } from "./task.ts";
import { announce, appendText, finishArtifact, textSoFar } from "./updates.ts";

// A session's task: one prompt for each generation, and what its turn means for the caller.

const MAX_RESTARTS = 2;
/** A task that times out is not prompted again, so this is long enough for the slowest local model. */
const LONGEST_SILENCE_MS = 60 * 60_000;

const whyItFailed: Partial<Record<Ending["kind"], string>> = {
  refused: "A user rejected a permission request or dismissed a question, which ended the turn.",
  repeated: "The model kept making the same tool calls with the same results, so the turn was stopped.",
  looped: `The model made ${MAX_REQUESTS_OF_A_TURN} requests without finishing, so the turn was stopped.`,
  gone: "The session was deleted. Send the message again without its sessionId.",
  interrupted: `The turn was cut short ${MAX_RESTARTS + 1} times.`,
};

export const guards = {
  isCurrentGeneration: whenOn(
    ["turn.news", "turn.ended", "delivery.paused", "delivery.resumed"],
    (task, { generation }) => task.turn !== null && generation === task.generation,
  ),
  turnIsGoing: whenOn("turn.news", (_, { news }) => ["started", "active", "retrying"].includes(news.kind)),
  sessionIsOccupied: whenOn("turn.news", (_, { news }) => news.kind === "occupied"),
  turnAsksQuestion: whenOn("turn.news", (_, { news }) => news.kind === "waiting" && news.on === "question"),
  turnAsksPermission: whenOn(
    "turn.news",
    (_, { news }) => news.kind === "waiting" && news.on === "permission",
  ),
  retryingIsFutile: whenOn(
    "turn.news",
    (_, { news }) => news.kind === "retrying" && news.waitMs > LONG_WAIT_MS,
  ),
  turnFinished: when((task) => task.ending?.kind === "finished"),
  wasTakenOver: when((task) => task.ending?.kind === "taken_over"),
  mayRestart: when((task) => task.ending?.kind === "interrupted" && task.restarts < MAX_RESTARTS),
  messagesWait: when((task) => task.history.slice(task.answered).some(({ role }) => role === "user")),
};

export const actions = {
  promptSession: act((task, out) => {
    if (task.sessionID === null) return;
    task.generation += 1;
    task.turn = { upTo: task.history.length };
    const parts = task.history
      .slice(task.answered)
      .flatMap(({ role, parts }) => (role === "user" ? parts : []));
    const again = task.ending?.kind === "interrupted" || undefined;
    task.ending = null;
    tellInbox(out, task.sessionID, {
      type: "post",
      letter: {
        sender: { id: task.id, generation: task.generation },
        content: { kind: "task", taskId: task.id, caller: task.caller, parts, again },
        wakes: true,
        guarded: true,
        streams: true,
        maxRequests: MAX_REQUESTS_OF_A_TURN,
        quietAfterMs: LONGEST_SILENCE_MS,
      },
    });
  }),

  followTurn: actOn("turn.news", (task, { news }, out) => {
    switch (news.kind) {
      case "started":
        if (task.turn) Object.assign(task.turn, { agent: news.agent, model: news.model });
        return announce(task, out, { state: "working", text: news.warning });
      case "active":
        return announce(task, out, { state: "working" });
      case "occupied": {
        const state = task.status.state === "submitted" ? "submitted" : "working";
        return announce(task, out, { state, text: "The session is in another turn. The task comes next." });
      }
      case "retrying": {
        const text = "The provider failed, and OpenCode is trying again.";
        return announce(task, out, { state: "working", text, failure: recordOf(task, news.failure, out) });
      }
      case "waiting":
        return announce(
          task,
          out,
          news.on === "question"
            ? { state: "input-required", text: `The session asks:\n${quote(news.what)}` }
            : {
                state: "auth-required",
                text: "The session waits for a permission that only a user can grant, in OpenCode.",
              },
        );
      case "text":
        return takeChunk(task, out, news);
    }
  }),

  closeGeneration: actOn("turn.ended", (task, { outcome }, out) => {
    if (outcome.kind === "finished")
      finishArtifact(task, out, { artifactId: replyId(task), part: { text: outcome.text } });
    if (outcome.kind === "failed") recordFailure(task, outcome.failure, out);
    if (outcome.kind !== "interrupted") task.answered = task.turn?.upTo ?? task.answered;
    // The artifact has the text.
    task.ending = outcome.kind === "finished" ? { kind: "finished", text: "" } : outcome;
    task.turn = null;
  }),

  takeRetryAsFailure: actOn("turn.news", (task, { news }, out) => {
    if (news.kind === "retrying") recordFailure(task, news.failure, out);
  }),

  cancelGeneration: act((task, out) => {
    if (!task.turn || task.sessionID === null) return;
    task.answered = task.turn.upTo;
    task.turn = null;
    tellInbox(out, task.sessionID, {
      type: "withdraw",
      sender: { id: task.id, generation: task.generation },
    });
  }),

  noteSessionGone: act((task) => {
    task.ending = { kind: "gone" };
  }),

  countRestart: act((task) => {
    task.restarts += 1;
  }),

  announceTakeover: act((task, out) => {
    const text =
      "A user has taken the session over. Send a message to go on once they hand it back, or cancel.";
    announce(task, out, { state: "input-required", text });
  }),

  announcePause: act((task, out) => {
    const text = "A user has paused delivery to the session. The task goes on when they resume it.";
    announce(task, out, { state: "input-required", text });
  }),

  complete: act((task, out) => announce(task, out, { state: "completed" })),

  fail: act((task, out) => {
    const { failure, ending } = task;
    const text = failure
      ? `The model's provider failed (${failure.failureKind}).${failure.resetAt ? ` It resets at ${failure.resetAt}.` : ""}`
      : ((ending && whyItFailed[ending.kind]) ?? `OpenCode did not run the turn. ${askTheOwner(task)}`);
    announce(task, out, { state: "failed", text, failure: failure ?? undefined });
  }),
};

function replyId({ generation }: Task): string {
  return generation === 1 ? "reply" : `reply-${generation}`;
}

/** A chunk may come twice. After a gap the rest is left to the outcome, which has the whole answer. */
function takeChunk(task: Task, out: Outputs, { offset, text }: { offset: number; text: string }): void {
  const known = (textSoFar(task, replyId(task)) ?? "").length - offset;
  if (known >= 0 && known < text.length) appendText(task, out, replyId(task), text.slice(known));
}

function recordFailure(task: Task, failure: Classification, out: Outputs): void {
  task.failure = recordOf(task, failure, out);
  out.note("agent.failed", task.failure);
}

function recordOf({ turn, generation }: Task, failure: Classification, out: Outputs): FailureRecord {
  const record = failureRecord(failure, {
    agentId: turn?.agent ?? "unknown",
    model: turn?.model,
    generation,
    at: out.now,
  });
  // The other actions are a run's. A task can only be sent again.
  return { ...record, actions: ["retry"] };
}

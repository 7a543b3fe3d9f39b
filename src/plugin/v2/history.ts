import type { Usage } from "../../contract/usage.ts";
import { totalUsage } from "../../contract/usage-figures.ts";
import type { ChatMessage, Reply, ReplyEnd, TurnRecord } from "../../host/runtime.ts";
import { usageOf } from "../conversions.ts";
import type { Message, SessionInfo } from "./api.ts";
import { classifyTurnError } from "./turn-error.ts";

// Reads OpenCode 2's stored messages. The relay marks its own with `metadata.teamRelay`.

/** OpenCode 2 copies the messages of OpenCode 1 without that mark. A peer's words must not then pass for the user's. */
const relaysOpening = /^(\[relay \w+\] |\[Team Relay\] |The A2A caller ")/;

type Assistant = Extract<Message, { type: "assistant" }>;

/**
 * A plugin can read neither a session's inbox nor the messages before its last compaction. So the session's metadata
 * has a receipt for the relay's latest message, under `teamRelayPrompt`. It is written before the message is sent.
 */
export type Receipt = {
  key: string;
  at: number;
  /** What the session had used until then. */
  before: Usage;
  /** False once a user has prompted the session. */
  isLatest: boolean;
};

/** Only the relay writes it. It has no schema, because that would load zod at every start of OpenCode. */
export function receiptOf({ metadata }: SessionInfo): Receipt | undefined {
  return metadata?.teamRelayPrompt as Receipt | undefined;
}

export function endOf(finish: Assistant["finish"], callsTools: boolean): ReplyEnd {
  if (finish === "length") return "truncated";
  if (callsTools || finish === "tool-calls") return "continues";
  return finish === "stop" ? "answer" : "cut";
}

export function recordOf(
  session: SessionInfo,
  messages: readonly Message[],
  key: string,
  now: number,
): TurnRecord | "waiting" | undefined {
  const start = messages.findIndex(({ metadata }) => metadata?.teamRelay === key);
  if (start >= 0) return turnAt(messages.slice(start + 1), now);

  const receipt = receiptOf(session);
  const [first] = messages;
  if (receipt?.key !== key) return undefined;
  if (first?.type !== "compaction" || first.time.created < receipt.at) return "waiting";
  // What follows the compaction may be the answer to a user, which is not the relay's to read.
  if (!receipt.isLatest) return { replies: [], usage: totalUsage([]), isLatest: false };
  const { cost, tokens } = receipt.before;
  const turn = turnAt(messages, now);
  // A session keeps no count of its requests, so those before the compaction are missing.
  const { requests } = turn.usage;
  return { ...turn, usage: totalUsage([usageOf(session), { cost: -cost, tokens: -tokens, requests }]) };
}

export function chatMessagesOf(message: Message): ChatMessage[] {
  if (message.type === "assistant") return [{ from: "assistant", text: textOf(message) }];
  if (message.type === "compaction" && message.status === "completed")
    return [{ from: "assistant", text: message.summary }];
  if (message.type !== "user" && message.type !== "synthetic") return [];
  if (message.metadata?.teamRelay || relaysOpening.test(message.text))
    return [{ from: "relay", text: message.text }];
  return message.type === "user" ? [{ from: "user", text: message.text }] : [];
}

/** The turn with which `later` begins. It ends with an `idle`, or where somebody else prompts. */
function turnAt(later: readonly Message[], now: number): TurnRecord {
  const end = later.findIndex(({ type }) => type === "idle" || type === "user");
  const own = end < 0 ? later : later.slice(0, end);
  const needless = own.findIndex((message, index) => isNeedlessResume(message, own[index - 1]));
  const replies = (needless < 0 ? own : own.slice(0, needless)).filter((each) => each.type === "assistant");
  const last = replies.at(-1);
  const ending = needless < 0 ? later[end] : undefined;
  const error = ending?.type === "idle" && ending.outcome === "failed" && (ending.error ?? last?.error);
  return {
    replies: replies.map(replyOf),
    failure: error ? classifyTurnError(error, last?.model.providerID, now) : undefined,
    usage: totalUsage(
      own.flatMap((message) => ("cost" in message ? { ...usageOf(message), requests: 1 } : [])),
    ),
    isLatest: end < 0,
  };
}

/**
 * After a crash, the background service tells the model to continue, even if only the turn's end was left to store.
 * What the model says then is no part of its answer.
 */
function isNeedlessResume(message: Message, previous: Message | undefined): boolean {
  const isResume = message.type === "synthetic" && message.metadata?.notice === "restart";
  return isResume && previous?.type === "assistant" && replyOf(previous).end === "answer";
}

function replyOf(message: Assistant): Reply {
  const { time, error, finish, content } = message;
  const callsTools = content.some((part) => part.type === "tool" && !part.executed);
  return { end: time.completed && !error ? endOf(finish, callsTools) : "cut", text: textOf(message) };
}

function textOf({ content }: Assistant): string {
  return content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

import { totalUsage } from "../../contract/usage-figures.ts";
import type { ChatMessage, ReplyEnd, TurnRecord } from "../../host/runtime.ts";
import { joinModel, usageOf } from "../conversions.ts";
import type { AssistantMessage, Part, StoredMessage } from "./api.ts";
import { isWritten, keyOf } from "./messages.ts";
import { classifySessionError, isAbort } from "./session-error.ts";

// Reads OpenCode 1's stored messages.

/** A tool that the provider ran by itself needs no further request. */
export function isToolCall(part: Part): boolean {
  return part.type === "tool" && !part.metadata?.providerExecuted;
}

/** OpenCode goes on after a tool call whatever the finish reason, and some providers give `stop` or none. */
export function endOf({ time, finish, error }: AssistantMessage, callsTools: boolean): ReplyEnd {
  if (!time.completed || !finish || error) return "cut";
  if (finish === "length") return "truncated";
  if (callsTools || finish === "tool-calls") return "continues";
  return finish === "unknown" ? "unfinished" : "answer";
}

/** `later` is all that follows the prompt with this key. */
export function recordOf(later: readonly StoredMessage[], key: string, now: number): TurnRecord {
  // After a compaction OpenCode may put the prompt again, with its mark.
  const end = later.findIndex(
    ({ info, parts }) => info.role === "user" && isWritten(parts) && keyOf(parts) !== key,
  );
  const replies = (end < 0 ? later : later.slice(0, end)).flatMap(({ info, parts }) =>
    info.role === "assistant" ? { info, parts } : [],
  );
  const last = replies.at(-1)?.info;
  const { error, providerID } = last ?? {};
  return {
    replies: replies.map(({ info, parts }) => ({
      end: endOf(info, parts.some(isToolCall)),
      text: info.summary ? "" : textOf(parts),
    })),
    failure: error && !isAbort(error) ? classifySessionError(error, providerID, now) : undefined,
    answeredBy: last && { agent: last.agent, model: joinModel(last) },
    usage: totalUsage(replies.map(({ info }) => ({ ...usageOf(info), requests: 1 }))),
    isLatest: end < 0,
  };
}

export function chatMessageOf({ info, parts }: StoredMessage): ChatMessage {
  return {
    from: info.role === "assistant" ? "assistant" : keyOf(parts) ? "relay" : "user",
    text: textOf(parts),
  };
}

function textOf(parts: readonly Part[]): string {
  return parts
    .flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? part.text : []))
    .join("\n");
}

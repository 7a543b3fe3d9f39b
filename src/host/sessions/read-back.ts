import type { TurnOutcome } from "../../contract/turns.ts";
import { totalUsage, type Usage } from "../../contract/usage.ts";
import type {
  AssistantMessage,
  OpenCode,
  Part,
  SessionPlace,
  StoredMessage,
} from "../../plugin/opencode/opencode.ts";
import { classifySessionError } from "../failures/classify-session-error.ts";
import { isWritten, keyOf } from "./marks.ts";

// The session's own history is the truth about a prompt: whether it arrived, and what became of it.

const FIRST_PAGE = 16;

export interface Reply {
  info: AssistantMessage;
  parts: Part[];
}

export interface Replies {
  replies: Reply[];
  /** Nobody has prompted the session since. */
  isLatest: boolean;
}

/** The replies to the prompt with this key, or undefined if the session never got it. */
export async function readReplies(
  opencode: OpenCode,
  session: SessionPlace,
  key: string,
): Promise<Replies | undefined> {
  for (let limit = FIRST_PAGE; ; limit *= 8) {
    const messages = await opencode.messages(session, limit);
    const start = messages.findIndex(({ parts }) => keyOf(parts) === key);
    if (start >= 0) return repliesIn(messages.slice(start + 1), key);
    if (messages.length < limit) return undefined;
  }
}

/** Undefined if the turn was cut short, by whomever. */
export function outcomeOf(replies: readonly Reply[], now: number): TurnOutcome | undefined {
  const last = replies.at(-1)?.info;
  if (!last || last.error?.name === "MessageAbortedError") return undefined;
  if (last.error) return { kind: "failed", failure: classifySessionError(last.error, last.providerID, now) };
  if (!last.time.completed || !last.finish || last.finish === "tool-calls" || isUnfinished(last))
    return undefined;
  return { kind: "finished", text: lastText(replies) };
}

/** A stream that ended with no reason. OpenCode asks again at once, without end. */
export function isUnfinished({ finish }: AssistantMessage): boolean {
  return finish === "unknown";
}

export function usageOf(messages: Iterable<AssistantMessage>): Usage {
  return totalUsage(
    [...messages].map(({ cost, tokens: { input, output, reasoning, cache } }) => ({
      cost,
      tokens: input + output + reasoning + cache.read + cache.write,
    })),
  );
}

function repliesIn(later: readonly StoredMessage[], key: string): Replies {
  // After a compaction OpenCode may put the prompt again, with its mark.
  const end = later.findIndex(
    ({ info, parts }) => info.role === "user" && isWritten(parts) && keyOf(parts) !== key,
  );
  const own = end < 0 ? later : later.slice(0, end);
  return {
    replies: own.filter((message): message is Reply => message.info.role === "assistant"),
    isLatest: end < 0,
  };
}

/** A compaction right after the final answer makes the model speak again, so a turn can have several of them. */
function lastText(replies: readonly Reply[]): string {
  const spoken = replies
    .filter(({ info }) => !info.summary)
    .map(({ info, parts }) => ({
      info,
      text: parts.flatMap((part) => (part.type === "text" && !part.synthetic ? part.text : [])).join("\n"),
    }))
    .filter(({ text }) => text.trim() !== "");
  const answers = spoken.filter(({ info }) => info.finish !== "tool-calls" && !isUnfinished(info));
  return (answers.length > 0 ? answers : spoken.slice(-1)).map(({ text }) => text).join("\n\n");
}

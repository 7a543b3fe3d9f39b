import type { FailureKind } from "../../contract/failures.ts";
import { clip } from "../../contract/text.ts";
import type { TurnOutcome } from "../../contract/turns.ts";
import type { Reply, TurnRecord } from "../runtime.ts";

const LONGEST_REPLY = 1024 * 1024;

/** What the host finds wrong with replies for which the provider gave no error. */
export const badReply = {
  silent: failed("no_response", "The provider sent nothing, so the request was given up."),
  empty: failed("empty_reply", "The reply had no text and no tool call."),
  unfinished: failed("empty_reply", "Several replies in a row ended with no finish reason."),
  truncated: failed("output_limit", "The reply reached the model's output limit."),
};

/** What a turn's record says of its end. Undefined if it was cut short, by whomever, or is still going. */
export function outcomeOf({ replies, failure }: TurnRecord): TurnOutcome | undefined {
  if (failure) return { kind: "failed", failure };
  if (replies.at(-1)?.end !== "answer") return undefined;
  return { kind: "finished", text: clip(finalText(replies), LONGEST_REPLY) };
}

/** A turn can have several answers: the model speaks again after a compaction, and goes on after its output limit. */
function finalText(replies: readonly Reply[]): string {
  const spoken = replies.filter(({ text }) => text.trim() !== "");
  const answers = spoken.filter(({ end }) => end === "answer" || end === "truncated");
  return (answers.length > 0 ? answers : spoken.slice(-1)).map(({ text }) => text).join("\n\n");
}

function failed(kind: FailureKind, details: string): TurnOutcome {
  return { kind: "failed", failure: { kind, confidence: "high", details } };
}

import { clip } from "../../contract/text.ts";
import type { TurnOutcome } from "../../contract/turns.ts";
import type { Reply, TurnRecord } from "../runtime.ts";

const LONGEST_REPLY = 1024 * 1024;

/** What a turn's record says of its end. Undefined if it was cut short, by whomever, or is still going. */
export function outcomeOf({ replies, failure }: TurnRecord): TurnOutcome | undefined {
  if (failure) return { kind: "failed", failure };
  if (replies.at(-1)?.end !== "answer") return undefined;
  return { kind: "finished", text: clip(finalText(replies), LONGEST_REPLY) };
}

/** A compaction right after the final answer makes the model speak again, so a turn can have several answers. */
function finalText(replies: readonly Reply[]): string {
  const spoken = replies.filter(({ text }) => text.trim() !== "");
  const answers = spoken.filter(({ end }) => end === "answer");
  return (answers.length > 0 ? answers : spoken.slice(-1)).map(({ text }) => text).join("\n\n");
}

import { clip } from "../../contract/text.ts";
import type { OpenCode, SessionPlace } from "../../plugin/opencode/opencode.ts";
import { keyOf } from "../sessions/marks.ts";

// What the planner gets beside the task, so that "/team do what we discussed" works.

const MESSAGES_READ = 40;
const LONGEST_MESSAGE = 6000;
const LONGEST_EXCERPT = 12_000;

/** The end of what the person and the manager said to each other, without tool output. */
export async function excerptOf(opencode: OpenCode, session: SessionPlace): Promise<string> {
  const entries: string[] = [];
  let length = 0;
  for (const { info, parts } of (await opencode.messages(session, MESSAGES_READ)).reverse()) {
    const text = parts
      .flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? part.text : []))
      .join("\n");
    if (!text.trim()) continue;
    // What the relay delivered, a peer's mail among it, must not pass for the user's wish.
    const speaker = info.role === "assistant" ? "Assistant" : keyOf(parts) ? "Relay (not the user)" : "User";
    const entry = `${speaker}: ${clip(text.trim(), LONGEST_MESSAGE)}`;
    length += entry.length;
    if (length > LONGEST_EXCERPT) break;
    entries.unshift(entry);
  }
  return entries.join("\n\n");
}

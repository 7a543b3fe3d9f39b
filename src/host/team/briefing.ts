import { clip } from "../../contract/text.ts";
import type { Runtime, Session } from "../runtime.ts";

// What the planner gets beside the task, so that "/team do what we discussed" works.

const MESSAGES_READ = 40;
const LONGEST_MESSAGE = 6000;
const LONGEST_EXCERPT = 12_000;

/** What the relay delivered, a peer's mail among it, must not pass for the user's request. */
const speakers = { user: "User", assistant: "Assistant", relay: "Relay (not the user)" };

/** The end of what the user and the manager said to each other, without tool output. */
export async function excerptOf(runtime: Runtime, session: Session): Promise<string> {
  const entries: string[] = [];
  let length = 0;
  for (const { from, text } of (await runtime.conversation(session, MESSAGES_READ)).reverse()) {
    if (!text.trim()) continue;
    const entry = `${speakers[from]}: ${clip(text.trim(), LONGEST_MESSAGE)}`;
    length += entry.length;
    if (length > LONGEST_EXCERPT) break;
    entries.unshift(entry);
  }
  return entries.join("\n\n");
}

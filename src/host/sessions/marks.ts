import type { Part } from "../../plugin/opencode/opencode.ts";

// Telling the relay's messages from a person's, and both from OpenCode's own.

/** The mark on the parts of a message that the relay sent. */
export function relayMark(key: string): { teamRelay: string } {
  return { teamRelay: key };
}

export function keyOf(parts: readonly Part[]): unknown {
  return parts.flatMap((part) => (part.type === "text" ? (part.metadata?.teamRelay ?? []) : []))[0];
}

/** OpenCode's own messages, such as those around a compaction, have only synthetic text. */
export function isWritten(parts: readonly Part[]): boolean {
  return parts.some((part) => part.type === "file" || (part.type === "text" && !part.synthetic));
}

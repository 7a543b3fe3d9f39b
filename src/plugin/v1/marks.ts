import type { Part } from "./api.ts";

// Telling the relay's messages from a user's, and both from OpenCode's own.

/** The key under which the relay sent a message, if it did. */
export function keyOf(parts: readonly Part[]): unknown {
  return parts.flatMap((part) => (part.type === "text" ? (part.metadata?.teamRelay ?? []) : []))[0];
}

/** OpenCode's own messages, such as those around a compaction, have only synthetic text. */
export function isWritten(parts: readonly Part[]): boolean {
  return parts.some((part) => part.type === "file" || (part.type === "text" && !part.synthetic));
}

import type { Part } from "./api.ts";

// Making a message's id, and telling the relay's messages from a user's and from OpenCode's own.

/** The key under which the relay sent a message, if it did. */
export function keyOf(parts: readonly Part[]): unknown {
  return parts.flatMap((part) => (part.type === "text" ? (part.metadata?.teamRelay ?? []) : []))[0];
}

/** OpenCode's own messages, such as those around a compaction, have only synthetic text. */
export function isWritten(parts: readonly Part[]): boolean {
  return parts.some((part) => part.type === "file" || (part.type === "text" && !part.synthetic));
}

let counter = 0;

/** An id in OpenCode's own form, which sorts by time: its views order messages and parts by id. */
export function ascendingId(prefix: "msg" | "prt", now: number): string {
  counter = (counter + 1) % 0x1000;
  const time = BigInt.asUintN(48, BigInt(now) * 0x1000n + BigInt(counter));
  return `${prefix}_${time.toString(16).padStart(12, "0")}${crypto.randomUUID().replaceAll("-", "").slice(-14)}`;
}

import type { FailureRecord } from "../../contract/failures.ts";
import { effectKey, type Outputs } from "../commands.ts";
import type { Stop } from "./blockers.ts";
import type { Run } from "./run.ts";

// What a run can tell its user. The hub's presenter writes the text.

export type AnnouncedEvent =
  | { kind: "stop"; stop: Stop }
  | { kind: "condition"; alias: string }
  | { kind: "question"; alias: string; text: string }
  | { kind: "fallback"; alias: string; failure: FailureRecord; model: string }
  | { kind: "restart"; alias: string; reason: string; model: string }
  | { kind: "escalation"; role: string; model: string }
  | { kind: "checkout_changed"; alias: string; files: string[] }
  | { kind: "plan" }
  | { kind: "queue"; text: string }
  | { kind: "end" };

export interface Announcement {
  event: AnnouncedEvent;
  /** The key for its toast. Null for a plan, and while no OpenCode is there to show one. */
  toastKey: string | null;
  /** A notice is stored in the manager's chat, and costs no model request unless it wakes the manager. */
  chat: "none" | "notice" | "wake";
}

export function announce(
  run: Run,
  out: Outputs,
  event: AnnouncedEvent,
  chat: Announcement["chat"] = "notice",
): void {
  const toastKey = run.hostAway || event.kind === "plan" ? null : effectKey(run.id, ++run.serial);
  out.announce({ event, toastKey, chat } satisfies Announcement);
}

import { effects } from "../../contract/effects.ts";
import type { HostEvent } from "../../contract/host-events.ts";

export type Outcome = Extract<HostEvent, { type: "effect.done" | "effect.failed" }>;

/** The outcome with its result parsed. A result that does not parse makes it a failure, so that nobody waits for it. */
export function parseOutcome(outcome: Outcome): Outcome {
  if (outcome.type === "effect.failed") return outcome;
  const { key, effect } = outcome;
  const { success, data: result } = effects[effect].result.safeParse(outcome.result);
  if (success) return { ...outcome, result };
  const reason = `The host answered ${effect} in a form that this hub does not know. Restart OpenCode.`;
  return { type: "effect.failed", key, reason };
}

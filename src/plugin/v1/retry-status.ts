import type { Classification } from "../../contract/failures.ts";
import { classification, judge } from "../../host/failures/classify-failure.ts";
import { gatherEvidence } from "../../host/failures/evidence.ts";
import { isPlausible, longestBackoff, preferExact, statedReset } from "../../host/failures/reset.ts";

/** OpenCode's `retry` session status. `next` is in epoch ms. */
export interface RetryStatus {
  message: string;
  next: number;
  action?: { reason?: string } | undefined;
}

const MINUTE_MS = 60_000;
const quotaReasons = ["account_rate_limit", "free_tier_limit"];

export function classifyRetryStatus(
  status: RetryStatus,
  providerID: string | undefined,
  now: number,
): Classification {
  const evidence = gatherEvidence({ message: status.message, providerID });
  const stated = statedReset(evidence, now);
  // The status may be read a moment after its retry was due.
  const due = Math.max(status.next, now);
  const next = isPlausible(due, now) ? due : undefined;
  // OpenCode words a wait in whole minutes, rounded up.
  const isRounded =
    next !== undefined &&
    stated !== undefined &&
    stated - next < MINUTE_MS &&
    /\bminutes?\b/.test(status.message);
  const reset = isRounded ? next : preferExact(next, stated, now);
  if (quotaReasons.includes(status.action?.reason ?? "")) {
    return classification({ kind: "quota_limited", confidence: "high" }, evidence, reset);
  }
  // `next` is the provider's Retry-After or else OpenCode's own backoff, so a near one tells nothing of the kind.
  const telling = next !== undefined && next - now > longestBackoff ? next : stated;
  return classification(judge(evidence, telling === undefined ? undefined : telling - now), evidence, reset);
}

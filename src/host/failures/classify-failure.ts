import type { Classification, FailureKind } from "../../contract/failures.ts";
import { kindsByCode } from "./codes.ts";
import { detailsOf } from "./details.ts";
import { type Evidence, gatherEvidence, type ProviderError } from "./evidence.ts";
import { longestBackoff, statedReset, windowReset } from "./reset.ts";
import { hour } from "./times.ts";
import { wordingOf } from "./wording.ts";

export type Judgement = Pick<Classification, "kind" | "confidence">;

const statusKinds: [FailureKind, number[]][] = [
  ["invalid_request", [400, 415, 422]],
  ["auth", [401, 403]],
  ["billing", [402]],
  ["model_unavailable", [404, 410]],
  ["network", [407, 408]],
  ["context_overflow", [413]],
  ["rate_limited", [429]],
  ["overloaded", [498, 502, 503, 504, 520, 522, 524, 529]],
];

const fixedByWaiting: FailureKind[] = ["quota_limited", "rate_limited", "overloaded", "network", "unknown"];

function isLimit(kind: FailureKind | undefined): boolean {
  return kind === "quota_limited" || kind === "rate_limited";
}

/** By the body's code, then the length of the wait (in ms), then the wording, then the HTTP status. */
export function judge(evidence: Evidence, wait: number | undefined): Judgement {
  const { exact, broad } = kindsByCode(evidence);
  const wording = wordingOf(evidence.messages.join("\n"));
  const byStatus = statusKinds.find(([, statuses]) => statuses.includes(evidence.status ?? 0))?.[0];

  if (wording?.strength === "overrides") return { kind: wording.kind, confidence: "high" };
  if (exact) return { kind: exact, confidence: "high" };
  if (wording?.strength === "firm") return { kind: wording.kind, confidence: "high" };

  const worded = wording?.strength === "limit" ? wording.kind : undefined;
  // These two statuses mean one thing everywhere, whatever broad code comes with them.
  const plainStatus = evidence.status === 401 || evidence.status === 402 ? byStatus : undefined;
  const kind = worded ?? plainStatus ?? broad ?? wording?.kind ?? byStatus;
  if (wait !== undefined && (worded || !kind || isLimit(kind))) {
    return { kind: wait >= hour ? "quota_limited" : "rate_limited", confidence: kind ? "high" : "low" };
  }
  const isSure = worded ?? plainStatus ?? (broad && broad === byStatus);
  return { kind: kind ?? "unknown", confidence: isSure ? "high" : "low" };
}

export function classification(judgement: Judgement, evidence: Evidence, reset?: number): Classification {
  const resets = reset !== undefined && fixedByWaiting.includes(judgement.kind);
  return {
    ...judgement,
    ...(resets && { resetAt: new Date(reset).toISOString() }),
    details: detailsOf(evidence),
  };
}

/** What kind of failure a provider's error is, and when it ends. `now` is in epoch ms. */
export function classifyFailure(error: ProviderError, now: number): Classification {
  const evidence = gatherEvidence(error);
  const hitLimit = isLimit(judge(evidence, undefined).kind);
  const reset = statedReset(evidence, now) ?? (hitLimit ? windowReset(evidence, now) : undefined);
  const judgement = judge(evidence, reset === undefined ? undefined : reset - now);

  // Gemini names a wait of seconds even when the quota that it names is the day's.
  const isDaily = evidence.fields.some(([name, value]) => name === "quotaid" && value.includes("PerDay"));
  const misleads = isDaily && reset !== undefined && reset - now <= longestBackoff;
  return classification(judgement, evidence, misleads ? undefined : reset);
}

import type { Classification, FailureKind } from "../../contract/failures.ts";
import { kindsByCode } from "./codes.ts";
import { detailsOf } from "./details.ts";
import { type Evidence, gatherEvidence, type ProviderError } from "./evidence.ts";
import { longestBackoff, statedReset, windowReset } from "./reset.ts";
import { hour } from "./times.ts";
import { type Wording, wordingOf } from "./wording.ts";

export type Judgement = Pick<Classification, "kind" | "confidence">;

const statusKinds: [FailureKind, number[]][] = [
  ["invalid_request", [400, 415, 422]],
  ["auth", [401, 403]],
  ["billing", [402]],
  ["model_unavailable", [404, 410, 451]],
  ["network", [407, 408, 499]],
  ["context_overflow", [413]],
  ["rate_limited", [429]],
  // Anthropic's SDK retries a 409, Bedrock's 424 is a failure of the model, and Groq's 498 a lack of capacity.
  ["overloaded", [409, 424, 425, 498, ...Array.from({ length: 100 }, (_, index) => 500 + index)]],
];

/** Kinds that do not pass by themselves, unless the error is a limit that names its reset. */
const lasting: FailureKind[] = ["billing", "auth", "invalid_request", "model_unavailable", "unknown"];
const namesLimit = /limit|quota|allowance|budget|credit|\bcap\b/i;
const namesReset =
  /\b(?:resets?|renew(?:s|ed)?|refresh(?:es|ed)?|refills?|regain access):? (?:in|at|on|after|every|next|tomorrow|daily|weekly|monthly|\d)/i;

const fixedByWaiting: FailureKind[] = ["quota_limited", "rate_limited", "overloaded", "network", "unknown"];

function isLimit(kind: FailureKind | undefined): boolean {
  return kind === "quota_limited" || kind === "rate_limited";
}

/** By the body's code, then the length of the wait (in ms), then the wording, then the HTTP status. */
export function judge(evidence: Evidence, wait: number | undefined): Judgement {
  const text = evidence.messages.join("\n");
  const wording = wordingOf(text);
  if (wording?.strength === "overrides") return { kind: wording.kind, confidence: "high" };

  const judgement = weigh(evidence, wording, wait);
  const isSpent = lasting.includes(judgement.kind) && (judgement.kind === "billing" || namesLimit.test(text));
  const resets = namesReset.test(text) || (wait ?? 0) > longestBackoff;
  return isSpent && resets ? { kind: "quota_limited", confidence: "high" } : judgement;
}

function weigh(evidence: Evidence, wording: Wording | undefined, wait: number | undefined): Judgement {
  const { exact, broad, vague } = kindsByCode(evidence);
  const byStatus = statusKinds.find(([, statuses]) => statuses.includes(evidence.status ?? 0))?.[0];

  if (exact) return { kind: exact, confidence: "high" };
  if (wording?.strength === "firm") return { kind: wording.kind, confidence: "high" };

  const worded = wording?.strength === "limit" ? wording.kind : undefined;
  // These two statuses mean one thing everywhere, whatever broad code comes with them.
  const plainStatus = evidence.status === 401 || evidence.status === 402 ? byStatus : undefined;
  const kind = worded ?? plainStatus ?? broad ?? wording?.kind ?? byStatus ?? vague;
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

import { z } from "zod";

export const FailureKind = z.enum([
  "quota_limited",
  "rate_limited",
  "billing",
  "auth",
  "overloaded",
  "context_overflow",
  "model_unavailable",
  "network",
  "invalid_request",
  "no_response",
  "empty_reply",
  "output_limit",
  "unknown",
]);
export type FailureKind = z.infer<typeof FailureKind>;

/** All that leaves the host of a provider's error. */
export const Classification = z.object({
  kind: FailureKind,
  confidence: z.enum(["high", "low"]),
  resetAt: z.iso.datetime().optional(),
  details: z.string().max(500),
});
export type Classification = z.infer<typeof Classification>;

/** The safe record of a failed generation: the `agent.failed` journal event, and a worker's `failure`. */
export const FailureRecord = z.object({
  agentId: z.string(),
  generation: z.number(),
  failureKind: z.string(),
  confidence: Classification.shape.confidence,
  provider: z.string().optional(),
  model: z.string().optional(),
  resetAt: z.string().optional(),
  details: z.string().optional(),
  occurredAt: z.string(),
  actions: z.array(z.string()),
});
export type FailureRecord = z.infer<typeof FailureRecord>;

export function failureRecord(
  { kind, confidence, resetAt, details }: Classification,
  turn: { agentId: string; generation: number; model: string | undefined; at: number },
): FailureRecord {
  const [provider, ...model] = turn.model?.split("/") ?? [];
  return {
    agentId: turn.agentId,
    generation: turn.generation,
    failureKind: kind === "unknown" ? "provider_error" : `provider_${kind}`,
    confidence,
    ...(provider && { provider, model: model.join("/") }),
    ...(resetAt && { resetAt }),
    ...(details && { details }),
    occurredAt: new Date(turn.at).toISOString(),
    actions: ["retry", "reassign", "cancel"],
  };
}

import type { Classification, FailureKind } from "../../contract/failures.ts";
import { classifyFailure } from "../../host/failures/classify-failure.ts";
import type { TurnError } from "./api.ts";

/** Types that settle the kind. OpenCode gives them for one provider's own error, or before any request. */
const certain: Record<string, FailureKind> = {
  "provider.no-route": "model_unavailable",
  "provider.content-filter": "invalid_request",
  "output-limit": "output_limit",
  "provider.free-limit": "quota_limited",
  "provider.go-limit": "quota_limited",
  "provider.chatgpt-limit": "quota_limited",
};

/** OpenCode's own reading, for an error in which the classifier finds nothing. */
const likely: Record<string, FailureKind> = {
  "provider.auth": "auth",
  "provider.quota": "quota_limited",
  "provider.budget-limit": "quota_limited",
  "provider.model-budget-limit": "billing",
  "provider.rate-limit": "rate_limited",
  "provider.internal": "overloaded",
  "provider.invalid-output": "empty_reply",
  "provider.invalid-request": "invalid_request",
  "provider.transport": "network",
  "provider.timeout": "network",
};

export function classifyTurnError(
  error: TurnError,
  providerID: string | undefined,
  now: number,
): Classification {
  const { type, message, status, response, retryAfterMs } = error;
  const headers = retryAfterMs === undefined ? undefined : { "retry-after-ms": String(retryAfterMs) };
  const found = classifyFailure(
    { message, statusCode: status, responseBody: response?.body, headers, providerID },
    now,
  );
  const kind = certain[type];
  if (kind) return { ...found, kind, confidence: "high" };
  return found.kind === "unknown" ? { ...found, kind: likely[type] ?? "unknown" } : found;
}

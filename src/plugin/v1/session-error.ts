import type { Classification, FailureKind } from "../../contract/failures.ts";
import { classifyFailure } from "../../host/failures/classify-failure.ts";
import { type ProviderError, recordOf } from "../../host/failures/evidence.ts";

/** Errors whose name settles the kind, with what to say when they carry no message. */
const namedErrors = new Map<unknown, [FailureKind, string]>([
  ["ProviderAuthError", ["auth", "The provider needs a login."]],
  ["ContextOverflowError", ["context_overflow", "The session no longer fits the model's context."]],
  ["ProviderModelNotFoundError", ["model_unavailable", "OpenCode does not offer the model."]],
  ["ContentFilterError", ["invalid_request", "The provider's content filter stopped the reply."]],
  ["MessageOutputLengthError", ["output_limit", "The reply reached the model's output limit."]],
  ["MessageAbortedError", ["unknown", "The turn was aborted."]],
]);

/** OpenCode's own errors come with a stack, or with a failed query whose values are the session's text. */
function withoutInternals(message: unknown): unknown {
  if (typeof message !== "string") return message;
  return message.split(/\n[ \t]+at |(?<=Failed query):/, 1)[0];
}

export function isAbort(error: { name: string }): boolean {
  return error.name === "MessageAbortedError";
}

/** Classifies the `{name, data}` of OpenCode's `session.error` event or of a failed message. */
export function classifySessionError(
  error: unknown,
  providerID: string | undefined,
  now: number,
): Classification {
  const { name, data, message } = recordOf(error);
  const fields = recordOf(data);
  const raw = {
    message: withoutInternals(fields.message ?? message ?? (typeof error === "string" ? error : undefined)),
    statusCode: fields.statusCode,
    responseBody: fields.responseBody,
    headers: fields.responseHeaders,
    providerID,
  };
  // classifyFailure checks the type of each field itself.
  const found = classifyFailure(raw as ProviderError, now);

  const named = namedErrors.get(name);
  if (!named) return found;
  const [kind, fallback] = named;
  return { kind, confidence: kind === "unknown" ? "low" : "high", details: found.details || fallback };
}

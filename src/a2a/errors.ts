import { A2A_ERROR_DOMAIN, A2A_ERROR_CODE as codes, ERROR_INFO_TYPE } from "@a2a-js/sdk/errors";
import { ZodError } from "zod";
import { type ErrorCode, RelayError } from "../contract/errors.ts";
import { limits } from "../contract/limits.ts";
import { oneLine } from "../contract/text.ts";
import type { Log } from "../relay/engine/engine.ts";

/** JSON-RPC leaves this code to the server, and A2A has none for a caller that is denied access. */
const ACCESS_DENIED = -32000;
const SHOWN_VIOLATIONS = 10;

/** Each reason's JSON-RPC code, HTTP status and gRPC status name. */
const catalogue = {
  PARSE_ERROR: [codes.PARSE_ERROR, 400, "INVALID_ARGUMENT"],
  INVALID_REQUEST: [codes.INVALID_REQUEST, 400, "INVALID_ARGUMENT"],
  METHOD_NOT_FOUND: [codes.METHOD_NOT_FOUND, 404, "NOT_FOUND"],
  INVALID_PARAMS: [codes.INVALID_PARAMS, 400, "INVALID_ARGUMENT"],
  INTERNAL_ERROR: [codes.INTERNAL_ERROR, 500, "INTERNAL"],
  TASK_NOT_FOUND: [codes.TASK_NOT_FOUND, 404, "NOT_FOUND"],
  TASK_NOT_CANCELABLE: [codes.TASK_NOT_CANCELABLE, 400, "FAILED_PRECONDITION"],
  UNSUPPORTED_OPERATION: [codes.UNSUPPORTED_OPERATION, 400, "FAILED_PRECONDITION"],
  CONTENT_TYPE_NOT_SUPPORTED: [codes.CONTENT_TYPE_NOT_SUPPORTED, 400, "INVALID_ARGUMENT"],
  VERSION_NOT_SUPPORTED: [codes.VERSION_NOT_SUPPORTED, 400, "FAILED_PRECONDITION"],
  UNAUTHENTICATED: [ACCESS_DENIED, 401, "UNAUTHENTICATED"],
  PERMISSION_DENIED: [ACCESS_DENIED, 403, "PERMISSION_DENIED"],
} as const;

export type Reason = keyof typeof catalogue;

/** The hub's refusals that a caller can fix. Any other may name a file, so it is only logged. */
const reasonOfCode: Partial<Record<ErrorCode, Reason>> = {
  INVALID_INPUT: "INVALID_PARAMS",
  NOT_FOUND: "INVALID_PARAMS",
  AMBIGUOUS: "INVALID_PARAMS",
  LIMIT_EXCEEDED: "INVALID_PARAMS",
  CONFLICT: "UNSUPPORTED_OPERATION",
  NEEDS_PERSON: "UNSUPPORTED_OPERATION",
  FORBIDDEN: "PERMISSION_DENIED",
};

interface RefusalDetails {
  violations?: { field: string; description: string }[];
  /** For an error of the HTTP request itself, which has this status on every binding. */
  httpStatus?: number;
}

/** An error that was written for an A2A caller. No other kind reaches one. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly reason: Reason;
  readonly details: RefusalDetails;

  constructor(reason: Reason, message: string, details: RefusalDetails = {}) {
    super(message);
    this.reason = reason;
    this.details = details;
  }
}

export function asRefusal(error: unknown, log: Log): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof ZodError) {
    const violations = error.issues.slice(0, SHOWN_VIOLATIONS).map(({ path, message }) => ({
      field: oneLine(path.join("."), 200) || "params",
      description: message,
    }));
    const message = violations.map(({ field, description }) => `${field}: ${description}.`).join(" ");
    return new Refusal("INVALID_PARAMS", message, { violations });
  }
  const reason = error instanceof RelayError && reasonOfCode[error.code];
  if (reason) return new Refusal(reason, error.message);

  const { statusCode: httpStatus = 500 } = error as { statusCode?: number };
  if (httpStatus === 413)
    return new Refusal("INVALID_REQUEST", `The request is larger than ${limits.bodyBytes / 2 ** 20} MiB.`, {
      httpStatus,
    });
  if (httpStatus === 415) return wrongContentType();
  if (httpStatus < 500)
    return new Refusal("INVALID_REQUEST", "The request's body cannot be read.", { httpStatus });
  log.error({ err: error }, "An A2A request failed");
  return new Refusal(
    "INTERNAL_ERROR",
    "The relay could not carry this out. Send it again; its log has the cause.",
  );
}

export function wrongContentType(): Refusal {
  const message = "Send the body as application/json or application/a2a+json.";
  return new Refusal("CONTENT_TYPE_NOT_SUPPORTED", message, { httpStatus: 415 });
}

export function jsonRpcErrorOf(refusal: Refusal): { code: number; message: string; data: object[] } {
  return { code: catalogue[refusal.reason][0], message: refusal.message, data: detailsOf(refusal) };
}

export function restErrorOf(refusal: Refusal): {
  code: number;
  status: string;
  message: string;
  details: object[];
} {
  const [, code, status] = catalogue[refusal.reason];
  return {
    code: refusal.details.httpStatus ?? code,
    status,
    message: refusal.message,
    details: detailsOf(refusal),
  };
}

function detailsOf({ reason, details: { violations } }: Refusal): object[] {
  const info = { "@type": ERROR_INFO_TYPE, reason, domain: A2A_ERROR_DOMAIN };
  return violations
    ? [info, { "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations: violations }]
    : [info];
}

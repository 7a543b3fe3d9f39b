/** Every way in which an operation is refused, with its HTTP status. Codes are stable: programs match on them. */
export const errorCatalogue = {
  INVALID_INPUT: { status: 400, meaning: "An argument is missing or wrong." },
  INVALID_SETTINGS: { status: 400, meaning: "A settings file or plugin option is wrong." },
  INVALID_WORKFLOW: { status: 400, meaning: "A workflow file is wrong." },
  UNKNOWN_MODEL: { status: 400, meaning: "OpenCode does not offer that model." },
  UNAUTHORIZED: { status: 401, meaning: "The bearer token is missing or wrong." },
  FORBIDDEN: { status: 403, meaning: "The caller's role does not allow this." },
  NEEDS_PERSON: { status: 403, meaning: "Only a user may do this." },
  NOT_FOUND: { status: 404, meaning: "No such run, worker, workflow, room, thread, session or operation." },
  AMBIGUOUS: { status: 409, meaning: "Several runs or rooms fit, so one must be named." },
  CONFLICT: { status: 409, meaning: "The present state does not allow this." },
  LIMIT_EXCEEDED: { status: 413, meaning: "The input is past a size or count limit." },
  INTERNAL: { status: 500, meaning: "An unexpected error. The hub's log has the details." },
  OPENCODE_FAILED: { status: 502, meaning: "OpenCode is missing, did not start, or refused a request." },
  FORGE_FAILED: {
    status: 502,
    meaning: "A git remote or its forge could not be reached, or refused a request.",
  },
  HUB_UNAVAILABLE: { status: 503, meaning: "The hub could not be started or reached." },
  CLUSTER_UNAVAILABLE: { status: 503, meaning: "The cluster's database could not be reached or used." },
  DATABASE_REFUSED: {
    status: 503,
    meaning: "The database is damaged or from a newer version, and was left as it is.",
  },
  STORAGE_FAILED: { status: 507, meaning: "The disk is full or read-only. Nothing was acknowledged." },
} as const;

export type ErrorCode = keyof typeof errorCatalogue;

export const errorCodes = Object.keys(errorCatalogue) as [ErrorCode, ...ErrorCode[]];

/** A refusal whose message names the cause and the next step, and is safe to show to a user or a model. */
export class RelayError extends Error {
  override readonly name = "RelayError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** For `catch`: turns NOT_FOUND into undefined, and throws any other error again. */
export function unlessNotFound(error: unknown): undefined {
  if (error instanceof RelayError && error.code === "NOT_FOUND") return undefined;
  throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

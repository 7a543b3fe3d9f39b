import { type ErrorCode, RelayError } from "../contract/errors.ts";

export const exitCodes = {
  ok: 0,
  failed: 1,
  badUsage: 2,
  needsUser: 3,
  outOfQuota: 4,
  /** The change passed, but was not delivered as asked. */
  notApplied: 5,
  /** What a shell reports for a program that Ctrl-C ended. */
  interrupted: 130,
} as const;

export type ExitCode = (typeof exitCodes)[keyof typeof exitCodes];

/** Takes the exit code of a command that has one of its own. */
export type Finish = (code: ExitCode) => void;

const badUsage: readonly ErrorCode[] = [
  "INVALID_INPUT",
  "INVALID_SETTINGS",
  "INVALID_WORKFLOW",
  "UNKNOWN_MODEL",
  "LIMIT_EXCEEDED",
  "NOT_FOUND",
  "AMBIGUOUS",
];

export function exitCodeOf(error: unknown): ExitCode {
  return error instanceof RelayError && badUsage.includes(error.code) ? exitCodes.badUsage : exitCodes.failed;
}

import { messageOf, RelayError } from "../../contract/errors.ts";

/** SQLite's primary result codes: https://sqlite.org/rescode.html */
const sqliteCodes = {
  perm: 3,
  busy: 5,
  readOnly: 8,
  ioError: 10,
  corrupt: 11,
  full: 13,
  cantOpen: 14,
  notADatabase: 26,
};

export function failedWith(error: unknown, ...names: (keyof typeof sqliteCodes)[]): boolean {
  if (!(error instanceof Error && "rawCode" in error && typeof error.rawCode === "number")) return false;
  const primary = error.rawCode & 0xff;
  return names.some((name) => sqliteCodes[name] === primary);
}

/** `reason` continues "The database <file> ...". */
export function refusal(file: string, reason: string, nextStep: string, cause?: unknown): RelayError {
  const message = `The database ${file} ${reason}. It was left as it is. ${nextStep}`;
  return new RelayError("DATABASE_REFUSED", message, { cause });
}

export function damaged(file: string, detail: string, cause?: unknown): RelayError {
  const nextStep = "Restore a backup, or move the file away to start with no history.";
  return refusal(file, `is damaged (${detail})`, nextStep, cause);
}

export function fromNewerVersion(file: string, sign: string): RelayError {
  return refusal(
    file,
    `is from a newer version (${sign})`,
    "Update opencode-team-relay, and restart OpenCode.",
  );
}

export function unwritable(file: string, cause: unknown): RelayError {
  const nextStep = failedWith(cause, "busy")
    ? "Close the other program that is using it"
    : "Free some disk space or make its folder writable";
  const message = `Could not write to ${file} (${messageOf(cause)}). ${nextStep}, then try again.`;
  return new RelayError("STORAGE_FAILED", message, { cause });
}

/** Whether the disk or the file failed, so that the work itself may be sound and must not be dropped. */
export function isStorageError(error: unknown): boolean {
  return (
    error instanceof RelayError && (error.code === "STORAGE_FAILED" || error.code === "DATABASE_REFUSED")
  );
}

/** Explains a failure of the disk or the file. A failure of one statement, such as a broken constraint, is none. */
export function storageError(file: string, error: unknown): RelayError | undefined {
  if (failedWith(error, "corrupt", "notADatabase")) return damaged(file, messageOf(error), error);
  if (failedWith(error, "full", "readOnly", "ioError", "cantOpen", "perm", "busy"))
    return unwritable(file, error);
  return undefined;
}

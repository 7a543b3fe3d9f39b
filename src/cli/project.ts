import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, RelayError } from "../contract/errors.ts";
import type { RunStatus } from "../contract/status.ts";

/** The real path of a directory in which OpenCode can be started. */
export function projectAt(path: string, advice: string): string {
  let cause = "is not a directory";
  try {
    if (statSync(path).isDirectory()) return realpathSync.native(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    cause = code === "ENOENT" ? "does not exist" : `cannot be opened (${messageOf(error)})`;
  }
  throw new RelayError("INVALID_INPUT", `${path} ${cause}. ${advice}`);
}

/** The project that `--dir` names, or else the current directory. */
export function chosenProject({ cwd }: { cwd: string }, { dir = "." }: { dir?: string }): string {
  return projectAt(resolve(cwd, dir), "Name the project's folder with --dir.");
}

export function projectOf({ runId, detail }: RunStatus): string {
  return projectAt(detail?.project ?? "", `${runId} worked there, so put the folder back first.`);
}

import { realpathSync, statSync } from "node:fs";
import { messageOf, RelayError } from "../../contract/errors.ts";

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

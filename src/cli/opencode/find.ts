import { basename, resolve } from "node:path";
import which from "which";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";

export const installAdvice = "Install OpenCode with `npm install -g @opencode/cli`.";

/** The path of `TEAM_RELAY_OPENCODE`, or of the `opencode` that a shell with this environment would run. */
export function findOpenCode(env: Environment): string {
  // Windows spells it `Path`, and a copy of `process.env` no longer ignores case.
  const path = env.PATH ?? env.Path;
  const chosen = env.TEAM_RELAY_OPENCODE;
  // Given no path, `which` would search this process's own. A name with a folder in it needs none.
  const canSearch = path || (chosen && basename(chosen) !== chosen);
  const found = canSearch && which.sync(chosen || "opencode", { path, pathExt: env.PATHEXT, nothrow: true });
  if (found) return resolve(found);
  if (chosen) {
    const message = `TEAM_RELAY_OPENCODE is ${chosen}, which is not a program that can be run. Fix or unset it.`;
    throw new RelayError("OPENCODE_FAILED", message);
  }
  throw new RelayError(
    "OPENCODE_FAILED",
    `OpenCode was not found on PATH. ${installAdvice} If you have it, add its folder to PATH.`,
  );
}

import which from "which";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";

export const installAdvice = "Install OpenCode with `npm install -g @opencode/cli`.";

/** The path of the `opencode` that a shell with this environment would run. */
export function findOpenCode(env: Environment): string {
  // Windows spells it `Path`, and a copy of `process.env` no longer ignores case.
  const path = env.PATH ?? env.Path;
  // Given no path, `which` would search this process's own.
  const found = path ? which.sync("opencode", { path, pathExt: env.PATHEXT, nothrow: true }) : null;
  if (found) return found;
  throw new RelayError(
    "OPENCODE_FAILED",
    `OpenCode was not found on PATH. ${installAdvice} If you have it, add its folder to PATH.`,
  );
}

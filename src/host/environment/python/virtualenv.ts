import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { commandShell, shellQuote } from "../../shell-quote.ts";
import type { PythonEnvironment } from "../record.ts";
import type { Copy } from "../redirect.ts";

/** The name of a directory's virtualenv when the project, or its setup, needs the usual one for itself. */
export const SPARE_NAME = ".venv-team-relay";

/** Files that an install writes into a Python project and git ignores, and without which it cannot be imported. */
export const writtenByInstall = /(^|\/)(_version\.py|__version__\.py|version\.py|[^/]+\.egg-info\/)$/;

export function programsIn(prefix: string): string {
  return join(prefix, process.platform === "win32" ? "Scripts" : "bin");
}

export function interpreterIn(prefix: string): string | undefined {
  return ["bin/python", "Scripts/python.exe", "python.exe"]
    .map((name) => join(prefix, name))
    .find((file) => existsSync(file));
}

/** The folder of a directory's virtualenv that redirects the imports of any Python that has it on its path. */
export function redirectionIn(virtualenv: string): string {
  return join(virtualenv, "redirection");
}

/** The command that gives a worktree a virtualenv of its own, on top of the user's environment. It needs no network. */
export function virtualenvCommand(
  { interpreter, virtualenv }: PythonEnvironment,
  { checkout, worktree }: Copy,
): string {
  const script = fileURLToPath(new URL("create_virtualenv.py", import.meta.url));
  return [interpreter, "-B", "-E", script, join(worktree, virtualenv), checkout, worktree]
    .map((word) => shellQuote(word, commandShell))
    .join(" ");
}

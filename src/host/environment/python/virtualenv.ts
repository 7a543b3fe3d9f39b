import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { commandShell, shellQuote } from "../../shell-quote.ts";
import type { PythonEnvironment } from "../record.ts";
import type { Copy } from "../redirect.ts";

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

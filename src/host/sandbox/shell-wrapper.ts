import { createHash, randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Home } from "../../contract/home.ts";
import { shellQuote } from "../shell-quote.ts";

/** Holds the lines that the wrapper runs before the shell. Only a worker's command has it. */
export const PRELUDE_VARIABLE = "TEAM_RELAY_PRELUDE";

/**
 * Makes a script that stands in for a shell, and returns its path. It has the shell's name, from which a runtime
 * takes the shell's dialect. Without a prelude it only becomes that shell. Throws if it cannot be written or run.
 */
export function wrapShell(home: Home, shell: string): string {
  // Dash would drop exported functions, and variables with odd names. With -p, Bash reads no start-up file.
  const script = `#!${existsSync("/bin/bash") ? "/bin/bash -p" : "/bin/sh"}
set -- ${shellQuote(shell)} "$@"
eval "unset ${PRELUDE_VARIABLE}; \${${PRELUDE_VARIABLE}-}"
exec "$@"
`;
  const version = createHash("sha256").update(script).digest("hex").slice(0, 12);
  const file = join(home.root, "shells", version, basename(shell));
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const draft = `${file}.${randomUUID()}`;
    writeFileSync(draft, script, { mode: 0o700 });
    renameSync(draft, file);
  }
  accessSync(file, constants.X_OK);
  return file;
}

/** The prelude's line that starts the shell inside the sandbox, in the directory in which it was to start. */
export function sandboxingScript(sandbox: readonly string[]): string {
  return `set -- ${sandbox.map((word) => shellQuote(word)).join(" ")} --chdir "$(pwd -P)" -- "$@"`;
}

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";

// How this OpenCode was started. A plugin is not told, so it reads the command line.

const oneShotCommands =
  "run models debug export import session stats agent mcp auth providers plugin plug github pr db generate upgrade uninstall".split(
    " ",
  );

/** A process that ends with its own command must not take on work that outlasts it. */
export function isOneShot(argv: readonly string[]): boolean {
  return argv.slice(2).some((argument) => oneShotCommands.includes(argument));
}

/** Under `--auto` it says yes to every permission prompt. A command line that cannot be read may hold that flag. */
export function mayAnswerPromptsItself(commandLine: string | undefined): boolean {
  if (!commandLine?.trim()) return true;
  return commandLine
    .split(/[\0\s]/)
    .some((word) => /^--(auto|yolo|dangerously-skip-permissions)(=true)?$/.test(word));
}

/**
 * The TUI runs plugins in a worker thread, whose own `argv` is empty, so the system is asked.
 * Undefined where it does not tell, as on Windows.
 */
export async function readCommandLine(): Promise<string | undefined> {
  if (process.platform === "win32") return undefined;
  if (process.platform === "linux") return readFile("/proc/self/cmdline", "utf8").catch(() => undefined);
  return new Promise((resolve) =>
    execFile("ps", ["-ww", "-o", "args=", "-p", String(process.pid)], (error, output) =>
      resolve(error ? undefined : output),
    ),
  );
}

/** OpenCode's executable is built with its version in a flag. Undefined on any other, such as the desktop app's. */
export function openCodeVersion(execArgv: readonly string[]): string | undefined {
  return /--user-agent=opencode\/([1-9]\S*)/.exec(execArgv.join(" "))?.[1];
}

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

/** Whether it was started with `--auto`, under which it says yes to every permission prompt. */
export async function answersPromptsItself(): Promise<boolean> {
  const words = [...process.argv, ...(await commandLine()).split(/[\0\s]/)];
  return words.some((word) => /^--(auto|yolo|dangerously-skip-permissions)(=true)?$/.test(word));
}

/** The TUI runs plugins in a worker thread, whose own `argv` is empty, so the system is asked. */
function commandLine(): Promise<string> {
  if (process.platform === "linux") return readFile("/proc/self/cmdline", "utf8").catch(() => "");
  return new Promise((resolve) =>
    execFile("ps", ["-o", "args=", "-p", String(process.pid)], (_, output) => resolve(output)),
  );
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Environment } from "../../../contract/home.ts";

const LISTING_TIMEOUT_MS = 2 * 60_000;
const LAST_OUTPUT_MS = 5000;

export interface DetachedExit {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/**
 * Runs git with no terminal, so that ssh cannot ask for a passphrase in the middle of the TUI. Every command that talks
 * to a remote runs so. A listing always has a time limit.
 */
export async function runDetached(
  args: readonly string[],
  { cwd, env, input, timeoutMs }: { cwd: string; env: Environment; input?: string; timeoutMs?: number },
): Promise<DetachedExit> {
  const child = spawn("git", args, {
    cwd,
    env: { ...env, GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", LANGUAGE: "en" },
    detached: process.platform !== "win32",
    timeout: args.includes("ls-remote") ? LISTING_TIMEOUT_MS : timeoutMs,
    windowsHide: true,
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (part: string) => {
      output[name] += part;
    });
  // Git may exit before it has read its input; the exit code tells why.
  child.stdin.on("error", () => {}).end(input);
  // What a hook or ssh leaves running would keep the pipes open.
  child.once("exit", () => {
    setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), LAST_OUTPUT_MS).unref();
  });
  const [code] = await once(child, "close");
  return {
    ok: code === 0,
    stdout: output.stdout,
    stderr: child.killed ? "It did not end in time." : output.stderr,
  };
}

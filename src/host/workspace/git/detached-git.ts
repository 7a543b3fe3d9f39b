import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Environment } from "../../../contract/home.ts";
import { sendSignal } from "../../checks/processes.ts";

const LISTING_MINUTES = 2;
/** A push runs the user's hooks, which may run tests. */
const TRANSFER_MINUTES = 15;
const LAST_OUTPUT_MS = 5000;

export interface DetachedExit {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export interface DetachedOptions {
  readonly input?: string;
  /** Ends the command, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** For a whole repository's first transfer, which can take hours. */
  readonly hasNoTimeLimit?: boolean;
}

/**
 * Runs git with no terminal, so that ssh cannot ask for a passphrase in the middle of the TUI, and with a time limit.
 * Every command that talks to a remote runs so.
 */
export async function runDetached(
  args: readonly string[],
  { cwd, env, input, signal, hasNoTimeLimit }: DetachedOptions & { cwd: string; env: Environment },
): Promise<DetachedExit> {
  signal?.throwIfAborted();
  const child = spawn("git", args, {
    cwd,
    env: { ...env, GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", LANGUAGE: "en" },
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  function end(): void {
    child.kill();
    // Git's ssh would go on waiting for the remote.
    if (child.pid) sendSignal(-child.pid, "SIGTERM");
  }
  signal?.addEventListener("abort", end);
  const minutes = args.includes("ls-remote") ? LISTING_MINUTES : TRANSFER_MINUTES;
  const limit = hasNoTimeLimit ? undefined : setTimeout(end, minutes * 60_000);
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
  const [code] = await once(child, "close").finally(() => {
    clearTimeout(limit);
    signal?.removeEventListener("abort", end);
  });
  signal?.throwIfAborted();
  const timedOut = `It did not end in ${minutes} minutes. Check that this machine can reach the remote.`;
  return { ok: code === 0, stdout: output.stdout, stderr: child.killed ? timedOut : output.stderr };
}

import { once } from "node:events";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";
import type { Environment } from "../../src/contract/home.ts";
import { variablesForGit } from "../../src/host/workspace/git/git.ts";
import type { Evaluation } from "./evaluation.ts";

export interface Ended {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
}

/** Runs the program of one attempt. At the time limit it is asked to stop, and what it has printed still counts. */
export async function runToEnd(
  { env, options, signal }: Evaluation,
  [program, ...args]: readonly [string, ...string[]],
  { cwd, input = "", variables }: { cwd: string; input?: string; variables?: Environment },
): Promise<Ended> {
  signal.throwIfAborted();
  // OpenCode trusts PWD over its working directory.
  const child = spawn(program, args, { cwd, env: { ...variablesForGit(env), PWD: cwd, ...variables } });
  const stop = (): void => void child.kill();
  const timer = setTimeout(stop, options.attemptMs);
  signal.addEventListener("abort", stop);
  child.stdin?.on("error", () => {}).end(input);
  try {
    const [stdout, stderr] = await Promise.all([
      child.stdout ? text(child.stdout) : "",
      child.stderr ? text(child.stderr) : "",
      once(child, "close"),
    ]);
    signal.throwIfAborted();
    return { code: child.exitCode, stdout, stderr, timedOut: child.killed };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}

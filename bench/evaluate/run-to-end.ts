import { once } from "node:events";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";
import type { Environment } from "../../src/contract/home.ts";
import { endMarked, markOf, markVariables } from "../../src/host/sandbox/process-marks.ts";
import { variablesForGit } from "../../src/host/workspace/git/git.ts";
import type { Evaluation } from "./evaluation.ts";

export interface Ended {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
}

interface Start {
  readonly cwd: string;
  readonly input?: string;
  readonly variables?: Environment;
  /** Bubblewrap with its options. */
  readonly sandbox?: readonly string[] | undefined;
}

/** Runs the program of one attempt. At the time limit it is stopped, and what it has printed still counts. */
export async function runToEnd(
  { env, options, signal }: Evaluation,
  command: readonly string[],
  { cwd, input = "", variables, sandbox }: Start,
): Promise<Ended> {
  signal.throwIfAborted();
  const [program = "", ...args] = sandbox ? [...sandbox, "--chdir", cwd, "--", ...command] : command;
  // Bubblewrap passes no signal on, so what runs in it is found by a mark.
  const mark = markOf(cwd);
  const child = spawn(program, args, {
    cwd,
    // OpenCode trusts PWD over its working directory.
    env: { ...variablesForGit(env), PWD: cwd, ...variables, ...(sandbox && markVariables(mark)) },
  });
  if (sandbox) child.once("exit", () => void endMarked(mark));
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

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { messageOf } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import {
  endMarked,
  markingScript,
  markOf,
  markVariables,
  type ProcessMark,
} from "../sandbox/process-marks.ts";
import type { Mask } from "../secrets/mask.ts";
import { BoundedOutput } from "./output.ts";
import { endProcessTree } from "./processes.ts";

export interface CommandOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
  /** Bubblewrap with its options. */
  readonly sandbox?: readonly string[] | undefined;
  readonly mask?: Mask;
  /** Gets all of the output as it comes, unmasked. */
  readonly onOutput?: (text: string) => void;
  /** Awaited before the command begins, except on Windows. If it rejects, so does the call. */
  readonly onSpawn?: (pid: number, mark: ProcessMark) => Promise<void>;
}

const windows = process.platform === "win32";
const longestTimer = 2 ** 31 - 1;
/** How long output may still arrive after the exit. Only a daemon that kept the pipe takes all of it. */
const drainMs = 250;

/**
 * Leads the command's process group and takes the group with it when it goes, also when the host is dead.
 * So while any of the group lives, the leader's id and start time identify it. It waits for a line on stdin
 * before it begins, and since it ends by SIGKILL it reports the exit code on stderr.
 */
const supervisor = `read -r _ || exit
trap 'kill -s KILL 0' EXIT PIPE
trap : TERM INT HUP
(exec /bin/sh -c -- "$1" </dev/null 2>&1)
echo "exit $?" >&2`;

function start(
  command: string,
  mark: ProcessMark,
  { cwd, env, sandbox }: CommandOptions,
): ChildProcessWithoutNullStreams {
  if (windows) return spawn(command, { cwd, env, shell: true, windowsHide: true });
  const shell = ["/bin/sh", "-c", `${markingScript(mark)}\n${supervisor}`, "sh", command];
  // In a session of its own, a command that signals its whole group does not hit bubblewrap.
  const [program = "", ...args] = sandbox
    ? [...sandbox, "--new-session", "--chdir", cwd, "--", ...shell]
    : shell;
  return spawn(program, args, { cwd, env: { ...env, ...markVariables(mark) }, detached: true });
}

/** Runs a shell command with no input, and ends every process that it started. On abort it rejects with the reason. */
export async function runCommand(command: string, options: CommandOptions): Promise<CommandResult> {
  options.signal?.throwIfAborted();
  const began = performance.now();
  const finish = (
    status: CommandResult["status"],
    exitCode: number | null,
    output: string,
  ): CommandResult => {
    return { command, status, exitCode, durationMs: Math.round(performance.now() - began), output };
  };

  const mark = markOf(randomUUID());
  let child: ChildProcessWithoutNullStreams;
  try {
    child = start(command, mark, options);
    if (child.pid === undefined) await once(child, "spawn");
  } catch (error) {
    return finish("failed", null, `The command could not start in ${options.cwd}: ${messageOf(error)}`);
  }
  const output = new BoundedOutput();
  const report = windows ? output : new BoundedOutput();
  child.stdout.setEncoding("utf8").on("data", (text: string) => output.add(text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => report.add(text));

  if (options.onOutput)
    for (const stream of windows ? [child.stdout, child.stderr] : [child.stdout])
      stream.on("data", options.onOutput);

  const { timedOut } = await supervise(child, mark, options);
  options.signal?.throwIfAborted();
  if (timedOut) return finish("timed_out", null, output.text(options.mask));
  const reported = windows ? child.exitCode : /^exit (\d+)$/m.exec(report.text())?.[1];
  const exitCode = reported === undefined || reported === null ? null : Number(reported);
  // If the sandbox could not be set up, only the report says why.
  if (exitCode === null && !windows) output.add(report.text());
  return finish(exitCode === 0 ? "passed" : "failed", exitCode, output.text(options.mask));
}

async function supervise(
  child: ChildProcessWithoutNullStreams,
  mark: ProcessMark,
  { timeoutMs, signal, onSpawn }: CommandOptions,
): Promise<{ timedOut: boolean }> {
  const pid = child.pid as number;
  const exited = new Promise<"exited">((resolve) => child.once("exit", () => resolve("exited")));
  const closed = new Promise((resolve) => child.once("close", resolve));
  const interruption = new AbortController();
  const interrupted = once(interruption.signal, "abort");
  const interrupt = (): void => interruption.abort();
  signal?.addEventListener("abort", interrupt);
  let timer: NodeJS.Timeout | undefined;
  let ending: unknown;
  try {
    await onSpawn?.(pid, mark);
    child.stdin.on("error", () => {}).end(windows || signal?.aborted ? "" : "\n");
    timer = setTimeout(interrupt, Math.min(timeoutMs, longestTimer));
    ending = await Promise.race([exited, interrupted]);
    return { timedOut: ending !== "exited" };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", interrupt);
    if (ending !== "exited") await endProcessTree(pid);
    await exited;
    await endMarked(mark);
    // The immediate lets a stalled event loop read what is in the pipes before they are given up.
    const drained = new Promise((resolve) => {
      timer = setTimeout(() => setImmediate(resolve), drainMs);
    });
    await Promise.race([closed, drained]);
    clearTimeout(timer);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}

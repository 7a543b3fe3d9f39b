import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { messageOf } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import { BoundedOutput } from "./output.ts";
import { endProcessTree } from "./processes.ts";

export interface CommandOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
  /** Awaited before the command begins, except on Windows. If it rejects, so does the call. */
  readonly onSpawn?: (pid: number) => Promise<void>;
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

function start(command: string, { cwd, env }: CommandOptions): ChildProcessWithoutNullStreams {
  if (windows) return spawn(command, { cwd, env, shell: true, windowsHide: true });
  return spawn("/bin/sh", ["-c", supervisor, "sh", command], { cwd, env, detached: true });
}

/** Runs a shell command with no input. On abort it ends the command's processes and rejects with the reason. */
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

  let child: ChildProcessWithoutNullStreams;
  try {
    child = start(command, options);
    if (child.pid === undefined) await once(child, "spawn");
  } catch (error) {
    return finish("failed", null, `The command could not start in ${options.cwd}: ${messageOf(error)}`);
  }
  const output = new BoundedOutput();
  const report = windows ? output : new BoundedOutput();
  child.stdout.setEncoding("utf8").on("data", (text: string) => output.add(text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => report.add(text));

  const { timedOut } = await supervise(child, options);
  options.signal?.throwIfAborted();
  if (timedOut) return finish("timed_out", null, output.text());
  const reported = windows ? child.exitCode : /^exit (\d+)$/m.exec(report.text())?.[1];
  const exitCode = reported === undefined || reported === null ? null : Number(reported);
  return finish(exitCode === 0 ? "passed" : "failed", exitCode, output.text());
}

async function supervise(
  child: ChildProcessWithoutNullStreams,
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
    await onSpawn?.(pid);
    child.stdin.on("error", () => {}).end(windows || signal?.aborted ? "" : "\n");
    timer = setTimeout(interrupt, Math.min(timeoutMs, longestTimer));
    ending = await Promise.race([exited, interrupted]);
    return { timedOut: ending !== "exited" };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", interrupt);
    if (ending !== "exited") await endProcessTree(pid);
    await exited;
    // The immediate lets a stalled event loop read what is in the pipes before they are given up.
    const drained = new Promise((resolve) => {
      timer = setTimeout(() => setImmediate(resolve), drainMs);
    });
    await Promise.race([closed, drained]);
    clearTimeout(timer);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}

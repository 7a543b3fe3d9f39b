import { existsSync, realpathSync } from "node:fs";
import { sep } from "node:path";
import { type Environment, findHome, type Home } from "../contract/home.ts";
import { isRecord } from "../contract/records.ts";
import { workerFile } from "../host/sandbox/worker-file.ts";

// What both versions of OpenCode share in serving a worker, and in holding its tool calls to the host's limits.

/** Asked before every tool call of every session, so it costs one look at the disk. */
export function isWorker(sessionID: string): boolean {
  return existsSync(workerFile(findHome(process.env), sessionID));
}

/** Whether a real path is one of a run's directories. */
export function isWorktree(directory: string, home: Home): boolean {
  try {
    return directory.startsWith(realpathSync.native(home.worktrees) + sep);
  } catch {
    return false;
  }
}

/** A text argument of a tool call, which OpenCode has not checked yet. */
export function argumentOf(input: unknown, name: string): string | undefined {
  const value = isRecord(input) ? input[name] : undefined;
  return typeof value === "string" ? value : undefined;
}

/** A worker's variables, with those by which OpenCode tells programs that an agent runs them. */
export function withAgentMarks(own: Environment, worker: Environment): Environment {
  const marks = Object.entries(own).filter(([name]) =>
    /^(AGENT|AI_AGENT|OPENCODE(_PID|_TERMINAL)?)$/.test(name),
  );
  return { ...Object.fromEntries(marks), ...worker };
}

/** For OpenCode's own texts. A passage that it has reworded no longer matches, and stays. */
export function withoutPassages(text: string, passages: readonly RegExp[]): string {
  return passages.reduce((rest, passage) => rest.replace(passage, ""), text);
}

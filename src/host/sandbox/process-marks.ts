import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { Environment } from "../../contract/home.ts";
import { askSystem, sendSignal } from "../checks/processes.ts";

/**
 * A number that a command passes on to every process that it starts, so that these can be found when their parents,
 * their process group and the host are long gone.
 *
 * It travels in a variable. On Linux it is also the soft limit on file locks, which the kernel has not enforced since
 * version 2.4.25. That one outlasts `env -i`, and a daemon such as nginx that writes its title over its environment.
 */
export type ProcessMark = number;

const VARIABLE = "TEAM_RELAY_PROCESS_MARK";
/**
 * The title of an SSH master, and adb's server. Whoever needs one first starts it, and the user's own sessions then go
 * through it. A run can have none of its own: the user's config names the socket, and one server takes all devices.
 */
const sharedDaemon = /^(ssh: .* \[mux\]|(\S*\/)?adb .*fork-server server)/;
const PAUSE_MS = 10;
/** A process that waits for a dead disk cannot be killed, and must not hold the run up. */
const MOST_PASSES = 200;

/** The same owner always gets the same mark. */
export function markOf(owner: string): ProcessMark {
  return 2 ** 48 + createHash("sha256").update(owner).digest().readUIntBE(0, 6);
}

export function markVariables(mark: ProcessMark): Environment {
  return { [VARIABLE]: String(mark) };
}

/** A line for `sh` that sets the limit. Bash calls it -x, and dash -w. */
export function markingScript(mark: ProcessMark): string {
  return process.platform === "linux" ? `{ ulimit -S -x ${mark} || ulimit -S -w ${mark}; } 2>/dev/null` : ":";
}

/** Kills every process with the mark but a shared daemon, and resolves when they are gone and their ports are free. Not on Windows. */
export async function endMarked(mark: ProcessMark): Promise<void> {
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const pids = await findMarked(mark);
    if (pids.length === 0) return;
    for (const pid of pids) sendSignal(pid, "SIGKILL");
    await delay(PAUSE_MS);
  }
}

async function findMarked(mark: ProcessMark): Promise<number[]> {
  if (process.platform === "win32") return [];
  if (process.platform === "linux")
    return readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name) && isMarkedOnLinux(name, mark))
      .map(Number);
  const rows = (await askSystem("ps", ["-A", "-E", "-ww", "-o", "pid=,command="])).split("\n");
  return rows
    .filter((row) => row.split(" ").includes(`${VARIABLE}=${mark}`))
    .filter((row) => !sharedDaemon.test(row.replace(/^\s*\d+ /, "")))
    .map((row) => Number.parseInt(row, 10));
}

function isMarkedOnLinux(pid: string, mark: ProcessMark): boolean {
  const read = (file: string): string => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "latin1");
    } catch {
      return "";
    }
  };
  const isMarked =
    read("limits").includes(` ${mark} `) || read("environ").split("\0").includes(`${VARIABLE}=${mark}`);
  if (!isMarked || sharedDaemon.test(read("cmdline").replaceAll("\0", " "))) return false;
  // A zombie holds nothing once its last thread has gone, and in a container nobody may reap it.
  return !/^State:\s+Z.*^Threads:\s+1$/ms.test(read("status"));
}

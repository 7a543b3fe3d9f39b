import { readdir, readFile } from "node:fs/promises";
import { outputOf } from "../../client/processes.ts";

/** What a program of the system prints, or nothing if it fails. */
export async function askSystem(program: string, args: string[]): Promise<string> {
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
  return (await outputOf(program, args, { env, maxBuffer: 2 ** 26 })) ?? "";
}

/** The fields of /proc/<pid>/stat after the name, which may itself hold spaces and brackets. */
async function linuxStatus(pid: number | string): Promise<string[]> {
  const line = await readFile(`/proc/${pid}/stat`, "utf8").catch(() => "");
  return line.slice(line.lastIndexOf(")") + 2).split(" ");
}

/** When a process began, in a form that no later holder of its id shares. Undefined if it is gone. */
export async function startTimeOf(pid: number): Promise<string | undefined> {
  if (process.platform === "win32") {
    const script = `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`;
    return (
      (await askSystem("powershell", ["-NoProfile", "-NonInteractive", "-Command", script])) || undefined
    );
  }
  if (process.platform !== "linux")
    return (await askSystem("ps", ["-o", "lstart=", "-p", `${pid}`])) || undefined;
  const ticksSinceBoot = (await linuxStatus(pid))[19];
  const boot = await readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => "");
  return ticksSinceBoot && `${boot.trim()} ${ticksSinceBoot}`;
}

/** Rows of pid, parent and group. */
async function processTable(): Promise<number[][]> {
  if (process.platform !== "linux") {
    const rows = (await askSystem("ps", ["-A", "-o", "pid=,ppid=,pgid="])).split("\n");
    return rows.map((row) => row.trim().split(/\s+/).map(Number));
  }
  const rows: number[][] = [];
  for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    rows.push([pid, ...(await linuxStatus(pid)).slice(1, 3)].map(Number));
  }
  return rows;
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** Ends a process group's leader, the group, and descendants that have moved to groups of their own. */
export async function endProcessTree(leader: number): Promise<void> {
  if (process.platform === "win32") {
    await askSystem("taskkill", ["/pid", `${leader}`, "/t", "/f"]);
    return;
  }
  // Stopped first, so that the group neither forks nor orphans a child while the table is read.
  sendSignal(-leader, "SIGSTOP");
  const table = await processTable().catch(() => []);
  const tree = new Set([leader]);
  for (const member of tree) {
    for (const [pid, parent, group] of table)
      if (pid && (parent === member || group === member)) tree.add(pid);
  }
  for (const pid of tree) {
    sendSignal(-pid, "SIGKILL");
    sendSignal(pid, "SIGKILL");
  }
}

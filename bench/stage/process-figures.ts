import { readFileSync } from "node:fs";

// These read /proc, so the rows that use them run only on Linux.

/** Resident memory in MB, now or at its highest. */
export function memoryOf(pid: number, when: "now" | "peak" = "now"): number {
  const field = when === "now" ? "VmRSS" : "VmHWM";
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** Processor time of all threads in ms. The kernel counts it in hundredths of a second. */
export function cpuTimeOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

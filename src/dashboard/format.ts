import type { WorkerStatus } from "../contract/status.ts";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export function tokens(count: number): string {
  return compact.format(count);
}

export function timeOfDay(at: number | string): string {
  return new Date(at).toLocaleTimeString(undefined, { hourCycle: "h23" });
}

export function dateAndTime(at: number | string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The hub's own sentences give a time in UTC, since it does not know where their reader is. */
export function inLocalTime(sentence: string): string {
  return sentence.replace(/\b(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC\b/g, (_, day, time) =>
    dateAndTime(`${day}T${time}Z`),
  );
}

export function ago(at: number, now: number): string {
  const minutes = Math.floor((now - at) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 48 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / (24 * 60)), "day");
}

export function folderName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** `alreadyFailing` and `in_progress` as words. */
export function words(name: string): string {
  return name.replace(/_/g, " ").replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

/** Puts the workers of one role together, with the roles in the order in which they joined. */
export function byRole(workers: WorkerStatus[]): WorkerStatus[] {
  const roles = [...new Set(workers.map(({ role }) => role))];
  return roles.flatMap((wanted) => workers.filter(({ role }) => role === wanted));
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

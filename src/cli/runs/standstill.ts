import type { AttentionItem, RunStatus } from "../../contract/status.ts";

/** Without `--wait`, the command waits at most this long for a provider. */
const SHORT_WAIT_MS = 2 * 60_000;
const UNKNOWN_RESET_MS = 15 * 60_000;

/** Why following a run any longer is of no use. */
export type Standstill = "needsUser" | "outOfQuota";

/** Undefined as long as the run moves, or will do so again by itself in a time that is worth waiting. */
export function standstillOf(run: RunStatus, waitsLong: boolean, now: number): Standstill | undefined {
  if (run.queue?.isHeld) return "needsUser";
  if (run.status !== "blocked" && run.status !== "paused") return undefined;
  // If the whole run is blocked, the end of a worker's wait does not unblock it.
  if (typeof run.state === "string" || run.state.blocker !== "workers") return "needsUser";

  const isLong = (item: AttentionItem): boolean =>
    isQuota(run, item) || Date.parse(item.resumeAt ?? "") - now > SHORT_WAIT_MS;
  const waits = run.attentionItems.filter(({ suggestedAction }) => suggestedAction === "wait");
  if (waits.some((item) => waitsLong || !isLong(item))) return undefined;
  const long = run.attentionItems.map(isLong);
  return long.includes(true) && !long.includes(false) ? "outOfQuota" : "needsUser";
}

/** When a run that is out of quota can first go on. If no provider has said, it is worth a try after a while. */
export function quotaResetOf({ attentionItems, workers }: RunStatus, now: number): number {
  const times = [
    ...attentionItems.map(({ resumeAt }) => resumeAt),
    ...workers.map(({ failure }) => failure?.resetAt),
  ]
    .map((time) => Date.parse(time ?? ""))
    .filter((time) => time > now);
  return times.length > 0 ? Math.min(...times) : now + UNKNOWN_RESET_MS;
}

function isQuota({ workers }: RunStatus, { kind, targetAlias }: AttentionItem): boolean {
  const failure = workers.find(({ alias }) => alias === targetAlias)?.failure;
  return kind === "provider_failure" && failure?.failureKind === "provider_quota_limited";
}

export function hasItem({ attentionItems }: RunStatus, kind: AttentionItem["kind"]): boolean {
  return attentionItems.some((item) => item.kind === kind);
}

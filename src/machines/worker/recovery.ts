import {
  type Classification,
  type FailureKind,
  type FailureRecord,
  failureRecord,
} from "../../contract/failures.ts";
import { LONG_WAIT_MS } from "../../contract/turns.ts";
import { act, actOn, type Cooldowns, type Worker, when, whenOn } from "./worker.ts";

// The way forward after a provider fails: a short retry, the next fallback model, a wait, or a user.

const MINUTE = 60_000;
/** These retries come after OpenCode's own five. */
const RETRY_DELAYS_MS = [5000, 30_000];
/** For a quota whose reset is unknown. The number of them also bounds the waits for known resets. */
const QUOTA_DELAYS_MS = [1, 5, 15, 30, 60, 60, 120, 240].map((minutes) => minutes * MINUTE);
/** How long a model that gave no reset time is passed over. */
const DEFAULT_COOLDOWN_MS = 15 * MINUTE;
/** Clocks differ, and a request just before the reset would use up a wait. */
const RESET_MARGIN_MS = 1000;

/** A silent model is given at most `stallAfter` doubled this many times. */
const MAX_DOUBLINGS = 4;

const passing: FailureKind[] = ["rate_limited", "overloaded", "network", "no_response", "empty_reply"];
const notCuredByRetrying: FailureKind[] = ["quota_limited", "billing", "auth"];

export const guards = {
  retryingIsFutile: whenOn(
    "turn.news",
    (_, { news }) =>
      news.kind === "retrying" &&
      (news.waitMs > LONG_WAIT_MS || notCuredByRetrying.includes(news.failure.kind)),
  ),
  providerFailed: when((worker) => worker.ending?.kind === "failed"),
  mayRetrySoon: when(
    (worker) =>
      failedWith(worker, passing) && !awaitsReset(worker) && worker.loops.retries < RETRY_DELAYS_MS.length,
  ),
  /** Whatever the failure: another model may have another account, region, context size or filter. */
  hasFallback: when((worker) => fallbackOf(worker, failedAt(worker)) !== undefined),
  mayWaitForReset: when(
    (worker) =>
      (awaitsReset(worker) || awaitsOtherModel(worker)) &&
      worker.settings.onQuota === "wait" &&
      worker.loops.waits < QUOTA_DELAYS_MS.length,
  ),
};

export const actions = {
  takeRetryAsFailure: actOn("turn.news", (worker, { news }) => {
    if (news.kind === "retrying") worker.ending = { kind: "failed", failure: news.failure };
  }),

  recordFailure: act((worker, out) => {
    if (worker.ending?.kind !== "failed") return;
    worker.failure = recordOf(worker, worker.ending.failure, out.now);
    worker.trouble = { kind: "failed", failure: worker.failure };
    worker.cooldowns = { ...worker.cooldowns, ...cooldownOf(worker.failure) };
    if (failedWith(worker, ["no_response"]))
      worker.silences[worker.model] = Math.min((worker.silences[worker.model] ?? 0) + 1, MAX_DOUBLINGS);
    out.note("agent.failed", worker.failure);
  }),

  scheduleRetry: act((worker, out) => {
    // A silent provider has been waited for already.
    const delayMs = failedWith(worker, ["no_response"]) ? 0 : (RETRY_DELAYS_MS[worker.loops.retries] ?? 0);
    resumeAt(worker, out.now + Math.max(waitOf(worker), delayMs));
    worker.loops.retries += 1;
  }),

  switchToFallback: act((worker, out) => {
    const { failure, alias, runId } = worker;
    const model = fallbackOf(worker, failedAt(worker));
    if (!failure || !model) return;
    worker.model = model;
    worker.loops.retries = 0;
    worker.loops.truncations = 0;
    out.tell<"run">(runId, { type: "worker.fell_back", alias, failure, model });
  }),

  scheduleReset: act((worker, out) => {
    const own = worker.failure?.resetAt ? waitOf(worker) : (QUOTA_DELAYS_MS[worker.loops.waits] ?? 0);
    // A model further up the list may have come back while this one worked.
    const resets = [...(awaitsReset(worker) ? [out.now + own] : []), ...otherResets(worker)];
    resumeAt(worker, Math.max(out.now, Math.min(...resets)) + RESET_MARGIN_MS);
    worker.loops.waits += 1;
  }),

  chooseModelAgain: act((worker, out) => {
    if (awaitsReset(worker) || awaitsOtherModel(worker)) chooseModel(worker, out.now);
  }),
};

export const delays = {
  untilResume: ({ context: { trouble }, event }: { context: Worker; event: { at: number } }): number =>
    trouble?.kind === "failed" && trouble.resumeAt ? Math.max(0, trouble.resumeAt - event.at) : 0,
};

export function recordOf(worker: Worker, failure: Classification, at: number): FailureRecord {
  return failureRecord(failure, {
    agentId: worker.agent,
    generation: worker.generation,
    model: worker.model,
    at,
  });
}

/** The cool-down that a failure implies, for this run and for later ones. */
export function cooldownOf({ failureKind, provider, model, resetAt, occurredAt }: FailureRecord): Cooldowns {
  if (!resetAt && failureKind !== "provider_quota_limited") return {};
  const until = resetAt ? Date.parse(resetAt) : Date.parse(occurredAt) + DEFAULT_COOLDOWN_MS;
  return { [`${provider}/${model}`]: until };
}

/** When every model is cooling down, the present one is tried anyway: asking costs nothing, and a user may have topped up. */
export function chooseModel(worker: Worker, now: number, chosen?: string): void {
  worker.chosenModel = chosen ?? worker.chosenModel;
  worker.model = chosen ?? modelsOf(worker).find((model) => isUsable(worker, model, now)) ?? worker.model;
}

function modelsOf({ chosenModel, settings }: Worker): string[] {
  return [...new Set([chosenModel ?? settings.models[0], ...settings.models])];
}

/** The next usable model. It is always further down the list, so that fallbacks cannot loop. */
export function fallbackOf(worker: Worker, now: number): string | undefined {
  const models = modelsOf(worker);
  return models.slice(models.indexOf(worker.model) + 1).find((model) => isUsable(worker, model, now));
}

function isUsable(worker: Worker, model: string, now: number): boolean {
  return (worker.cooldowns[model] ?? 0) <= now;
}

function failedWith({ ending }: Worker, kinds: FailureKind[]): boolean {
  return ending?.kind === "failed" && kinds.includes(ending.failure.kind);
}

function awaitsReset(worker: Worker): boolean {
  return (
    failedWith(worker, ["quota_limited"]) || (failedWith(worker, passing) && waitOf(worker) > LONG_WAIT_MS)
  );
}

/** This model will not work without a user, but another of the role's only has to reach its reset. */
function awaitsOtherModel(worker: Worker): boolean {
  return !failedWith(worker, passing) && otherResets(worker).some((at) => at > failedAt(worker));
}

function otherResets(worker: Worker): number[] {
  return modelsOf(worker).flatMap((model) => (model === worker.model ? [] : (worker.cooldowns[model] ?? [])));
}

function failedAt({ failure }: Worker): number {
  return Date.parse(failure?.occurredAt ?? "");
}

function waitOf({ failure }: Worker): number {
  return failure?.resetAt ? Math.max(0, Date.parse(failure.resetAt) - Date.parse(failure.occurredAt)) : 0;
}

function resumeAt(worker: Worker, at: number): void {
  if (worker.trouble?.kind === "failed") worker.trouble.resumeAt = at;
}

import type { Usage } from "../../contract/usage.ts";
import { totalUsage } from "../../contract/usage-figures.ts";
import { haltCommands } from "./jobs.ts";
import { needsNoModel } from "./progress.ts";
import { act, type Run, when } from "./run.ts";
import { tellTeam } from "./slots.ts";

// Budgets, and holding the team still for a budget or a pause.

/** Time is counted in ticks. A gap of more than two means that the machine slept, and is not counted. */
const TICK_MS = 15_000;
const DAY_MS = 24 * 60 * 60_000;

export const guards = {
  isSuspended: when((run) => run.suspended),
};

export const actions = {
  startClock: act((run, out) => {
    run.clock.since = out.now;
  }),

  stopClock: act((run, out) => {
    const elapsed = out.now - run.clock.since;
    if (elapsed > 0 && elapsed <= 2 * TICK_MS) run.clock.activeMs += elapsed;
  }),

  suspendWork: act((run, out) => {
    run.suspended = true;
    haltCommands(run, out);
    tellTeam(run, out, { type: "hold", by: "run" });
  }),

  resumeWork: act((run, out) => {
    run.suspended = false;
    tellTeam(run, out, { type: "release", holders: ["run"] });
  }),

  extendBudget: act((run) => {
    const spent = spentOf(run);
    for (const kind of exceededKinds(run)) run.budget[kind] = spent[kind] + (run.settings.budget[kind] ?? 0);
  }),
};

export const delays = {
  clockTick: ({ context: { budget, clock } }: { context: Run }): number =>
    budget.time === undefined ? DAY_MS : Math.max(1, Math.min(TICK_MS, budget.time - clock.activeMs)),
};

export function usageOf(run: Run): Required<Usage> {
  return totalUsage(run.members.map((member) => member.usage));
}

export function spentOf(run: Run): Record<keyof Run["budget"], number> {
  const { cost, tokens, requests } = usageOf(run);
  return { usd: cost, tokens, requests, time: run.clock.activeMs };
}

export function exceededKinds(run: Run): (keyof Run["budget"])[] {
  const spent = spentOf(run);
  const kinds = (["usd", "tokens", "requests", "time"] as const).filter(
    (kind) => spent[kind] >= (run.budget[kind] ?? Infinity),
  );
  // Where all that is left asks no model, stopping would save nothing.
  return kinds.length > 0 && needsNoModel(run) ? [] : kinds;
}

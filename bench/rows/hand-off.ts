import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { Row } from "../row.ts";
import type { Role } from "../stage/model.ts";
import { type Exchange, roleOf, startModel } from "../stage/model.ts";
import { openBoth } from "../stage/project.ts";
import { timePromptAsync } from "../stage/prompt-delay.ts";
import { assertAccepted, obedientTeam, startRun } from "../stage/team.ts";
import { until } from "../stage/waiting.ts";

/** A model takes seconds to plan, and the relay prepares the worktree meanwhile. */
const PLANNING_MS = 2000;

export const handOff: Row = async ({ scope, driver, samples = 5 }) => {
  const model = await startModel(scope, driver);
  const { alone, withPlugin } = await openBoth(scope, model);
  const session = await alone.newSession();

  async function sample(): Promise<{ prompts: number[]; toImplementer: number; toReviewer: number }> {
    const before = await timePromptAsync(model, session);
    const exchanges = model.play(async (request) => {
      if (roleOf(request) === "planner") await delay(PLANNING_MS);
      return obedientTeam(request);
    });
    const run = await startRun(withPlugin);
    // Asking the hub meanwhile would slow what is being timed.
    await until("the reviewer", () => exchanges.some(({ role }) => role === "reviewer"));
    const status = await run.ended();
    assertAccepted(status);
    const checking = status.checks.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0);
    return {
      prompts: [before, await timePromptAsync(model, session)],
      toImplementer: gap(exchanges, "planner", "implementer"),
      toReviewer: gap(exchanges, "implementer", "reviewer") - checking,
    };
  }

  await sample();
  const taken = [];
  while (taken.length < samples) taken.push(await sample());
  const against = {
    unit: "ms",
    baseline: taken.flatMap(({ prompts }) => prompts),
    target: { on: "ratio", atMost: 2 },
  } as const;
  return [
    { what: "planner to implementer", samples: taken.map((each) => each.toImplementer), ...against },
    {
      what: "implementer to reviewer, less the checks",
      samples: taken.map((each) => each.toReviewer),
      ...against,
    },
  ];
};

function gap(exchanges: readonly Exchange[], from: Role, to: Role): number {
  const lastToken = exchanges.findLast(({ role }) => role === from)?.answeredAt;
  const nextRequest = exchanges.find(({ role }) => role === to)?.askedAt;
  assert.ok(lastToken && nextRequest);
  return nextRequest - lastToken;
}

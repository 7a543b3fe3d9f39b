import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { Finding, Row } from "../row.ts";
import type { Role } from "../stage/model.ts";
import { type Exchange, roleOf, startModel } from "../stage/model.ts";
import { openBoth } from "../stage/project.ts";
import { timePromptAsync } from "../stage/prompt-delay.ts";
import { assertAccepted, obedientTeam, startRun } from "../stage/team.ts";
import { until } from "../stage/waiting.ts";

/** A model takes seconds to plan, and the relay prepares the worktree meanwhile. */
const PLANNING_MS = 2000;

/** The time from a prompt to its model request, in a directory that OpenCode has loaded. */
interface Prompts {
  /** In a session that has had turns. */
  warm: number;
  /** In a session that was just made. Making it is not counted. */
  first: number;
}

export const handOff: Row = async ({ scope, driver, samples = 5 }) => {
  const model = await startModel(scope, driver);
  const { alone, withPlugin } = await openBoth(scope, model);
  const session = await alone.newSession();

  async function timePrompts(): Promise<Prompts> {
    const warm = await timePromptAsync(model, session);
    return { warm, first: await timePromptAsync(model, await alone.newSession()) };
  }

  async function sample(): Promise<{ prompts: Prompts[]; toImplementer: number; toReviewer: number }> {
    const before = await timePrompts();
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
      prompts: [before, await timePrompts()],
      toImplementer: gap(exchanges, "planner", "implementer"),
      toReviewer: gap(exchanges, "implementer", "reviewer") - checking,
    };
  }

  await sample();
  const taken = [];
  while (taken.length < samples) taken.push(await sample());
  const prompts = taken.flatMap((each) => each.prompts);
  const handOffs = [
    { what: "planner to implementer", samples: taken.map((each) => each.toImplementer) },
    { what: "implementer to reviewer, less the checks", samples: taken.map((each) => each.toReviewer) },
  ];
  return handOffs.flatMap(({ what, samples }): Finding[] => [
    {
      what: `${what}, against a new session's first prompt`,
      unit: "ms",
      samples,
      baseline: prompts.map(({ first }) => first),
      target: { on: "ratio", atMost: 1.5 },
    },
    {
      what: `${what}, against a warm session's prompt`,
      unit: "ms",
      samples,
      baseline: prompts.map(({ warm }) => warm),
    },
  ]);
};

function gap(exchanges: readonly Exchange[], from: Role, to: Role): number {
  const lastToken = exchanges.findLast(({ role }) => role === from)?.answeredAt;
  const nextRequest = exchanges.find(({ role }) => role === to)?.askedAt;
  assert.ok(lastToken && nextRequest);
  return nextRequest - lastToken;
}

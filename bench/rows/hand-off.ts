import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { JournalEntry } from "../../src/contract/journal.ts";
import type { Finding, Row } from "../row.ts";
import { hubOf } from "../stage/home.ts";
import { type Exchange, type Model, type Role, roleOf, startModel } from "../stage/model.ts";
import { openBoth, type Session } from "../stage/project.ts";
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
  /** The same, but from the last token of another session's turn, whose end is awaited. No hand-off can be faster. */
  chained: number;
}

/** The milliseconds of each part of one hand-off, in order. */
type Parts = Record<string, number>;

/** What has happened by the time of each of these journal entries. */
const milestones: Record<string, string> = {
  "turn.ended": "the turn has ended, and the hub knows",
  "lane.open.done": "the worktree is up to date",
  "lane.merge.done": "the step is merged",
  "checks.run.done": "the check directory is ready and the change is described",
};

export const handOff: Row = async ({ scope, driver, samples = 11 }) => {
  const model = await startModel(scope, driver);
  const { alone, withPlugin } = await openBoth(scope, model);
  const session = await alone.newSession();

  async function timePrompts(): Promise<Prompts> {
    const warm = await timePromptAsync(model, session);
    const first = await timePromptAsync(model, await alone.newSession());
    return { warm, first, chained: await timeChain(model, session, await alone.newSession()) };
  }

  async function sample(): Promise<{ prompts: Prompts[]; toImplementer: Parts; toReviewer: Parts }> {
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
    const hub = await hubOf(withPlugin.sandbox);
    const { events } = await hub.call("journal_events", { id: status.runId }, { as: "person" });
    return {
      prompts: [before, await timePrompts()],
      toImplementer: partsOf(gap(exchanges, "planner", "implementer"), events, 0),
      toReviewer: partsOf(gap(exchanges, "implementer", "reviewer"), events, checking),
    };
  }

  await sample();
  const taken = [];
  while (taken.length < samples) taken.push(await sample());
  const prompts = taken.flatMap((each) => each.prompts);
  const handOffs = [
    { what: "planner to implementer", parts: taken.map((each) => each.toImplementer) },
    { what: "implementer to reviewer, less the checks", parts: taken.map((each) => each.toReviewer) },
  ].map((each) => ({ ...each, samples: each.parts.map(totalOf) }));
  const floor: Finding = {
    what: "OpenCode alone, from one session's last token to a new session's request",
    unit: "ms",
    samples: prompts.map(({ chained }) => chained),
    baseline: prompts.map(({ first }) => first),
  };
  const findings = handOffs.flatMap(({ what, samples, parts }): Finding[] => [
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
    ...Object.keys(parts[0] ?? {}).map(
      (part): Finding => ({
        what: `  until ${part}`,
        unit: "ms",
        samples: parts.map((each) => each[part] ?? 0),
      }),
    ),
  ]);
  return [...findings, floor];
};

async function timeChain(model: Model, earlier: Session, later: Session): Promise<number> {
  const exchanges = model.play();
  await earlier.prompt("Hello.");
  await later.prompt("Hello.");
  const [lastToken, nextRequest] = [exchanges[0]?.answeredAt, exchanges[1]?.askedAt];
  assert.ok(lastToken && nextRequest);
  return nextRequest - lastToken;
}

/** From one role's last token to the next one's request, in epoch milliseconds like the journal. */
function gap(exchanges: readonly Exchange[], from: Role, to: Role): [start: number, end: number] {
  const lastToken = exchanges.findLast(({ role }) => role === from)?.answeredAt;
  const nextRequest = exchanges.find(({ role }) => role === to)?.askedAt;
  assert.ok(lastToken && nextRequest);
  return [performance.timeOrigin + lastToken, performance.timeOrigin + nextRequest];
}

/** Divides a gap at the journal's entries, and leaves out the time for which the checks themselves ran. */
function partsOf([start, end]: [number, number], journal: readonly JournalEntry[], checking: number): Parts {
  const parts: Parts = {};
  let since = start;
  for (const { type, at } of journal) {
    const part = milestones[type];
    if (!part || at <= since || at >= end) continue;
    parts[part] = (parts[part] ?? 0) + at - since - (type === "checks.run.done" ? checking : 0);
    since = at;
  }
  return { ...parts, "the next worker's request arrives": end - since };
}

function totalOf(parts: Parts): number {
  return Object.values(parts).reduce((sum, each) => sum + each);
}

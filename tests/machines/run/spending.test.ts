import { expect, test } from "vitest";
import { ACCEPT, BLOCKER, DONE, HOUR, MINUTE, SECOND } from "../samples.ts";
import { implementing, reviewing } from "../world.ts";

test.each([{ usd: 1 }, { tokens: 1000 }, { requests: 9 }])(
  "a budget of %j stops a turn halfway, until a user extends it",
  (budget) => {
    const world = implementing({ budget });
    world.progress("implementer", { kind: "usage", usage: { cost: 1, tokens: 1000, requests: 9 } });
    expect([world.state, world.atWork]).toEqual(["blocker.budget", []]);
    expect(world.report).toContain("The budget is used up");

    expect(world.intervene("extend", { by: "manager" })).toBe(false);
    world.intervene("retry");
    expect(world.atWork).toEqual([]);
    world.intervene("extend");
    expect(world.atWork).toEqual(["implementer"]);
  },
);

test("usage that is heard twice counts once", () => {
  const world = implementing({ budget: { usd: 1 } });
  const usage = { cost: 0.6, tokens: 10 };
  world.progress("implementer", { kind: "usage", usage });
  world.says("implementer", DONE, usage);
  expect(world.atWork).toEqual(["reviewer"]);
});

test("an acceptance that passes the budget still lands", () => {
  const world = reviewing({ budget: { usd: 1 } });
  world.says("reviewer", ACCEPT, { cost: 2, tokens: 10 });
  expect(world.state).toBe("final-acceptance-pass");
});

test("a question that comes with the last of the budget wakes no model", () => {
  const world = implementing({ budget: { usd: 1 } });
  world.says("implementer", BLOCKER, { cost: 2, tokens: 10 });
  expect(world.chat.filter(({ wakes }) => wakes)).toEqual([]);
  world.intervene("extend");
  expect(world.attention).toMatchObject([{ kind: "blocker" }]);
});

test("the time budget counts neither a pause, nor a blocker, nor the machine's sleep", () => {
  const world = implementing({ budget: { time: MINUTE } });
  world.wait(30 * SECOND);
  world.intervene("pause");
  world.wait(HOUR);
  world.intervene("resume");
  world.says("implementer", BLOCKER);
  world.wait(HOUR);
  world.intervene("unblock");
  world.wait(8 * HOUR, { asleep: true });
  world.wait(29 * SECOND);
  expect(world.state).toBe("progress.implementing");
  world.wait(SECOND);
  expect(world.state).toBe("blocker.budget");
});

test("the report of a run whose models have no price gives tokens and requests, and no dollars", () => {
  const world = reviewing();
  world.says("reviewer", ACCEPT, { cost: 0, tokens: 12_000, requests: 7 });
  expect(world.report).toContain("Cost: 12,000 tokens, 7 requests,");
});

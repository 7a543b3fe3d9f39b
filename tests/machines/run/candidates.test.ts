import { expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { viewOf } from "../../../src/relay/runs/view/view.ts";
import { ACCEPT, BLOCKER, CHOOSE_B, DONE, HOUR, testResult } from "../samples.ts";
import { workflows } from "../workflows.ts";
import { World } from "../world.ts";

const IMPLEMENTERS = ["implementer", "implementer-2", "implementer-3"];
const usage = { cost: 0.25, tokens: 100, requests: 1 };

function trying({ models, ...options } = {}) {
  const [first, ...others] = workflows["best-of"].stages;
  const workflow = { name: "best-of", stages: [{ ...first, models }, ...others] };
  return new World({
    tests: {},
    maxParallel: 1,
    slow: ["candidates.check"],
    request: { workflow },
    ...options,
  });
}

/** All hand in, and the host finds this of each, beside what it finds of a good one. */
function checked(findings = [], options = {}) {
  const world = trying(options);
  for (const alias of IMPLEMENTERS) world.says(alias, `[TEAM_DONE] Done by ${alias}.`, usage);
  const effect = world.pending.find(({ type }) => type === "candidates.check");
  world.answer(
    effect,
    world.host.resultOf(effect).map((report, index) => ({ ...report, ...findings[index] })),
  );
  return world;
}

const failing = (...newFailures) => ({ checks: [testResult({ newFailures })] });
const failsTestOf = (lane, weak = false) => ({
  inOthersTests: [{ lane, failures: [{ name: "zero", message: "", weak }] }],
});
const adopted = (world) => world.asked("candidate.adopt").map(({ lane }) => lane);
const finalists = (world) => world.promptOf("judge").brief.candidates.map(({ label }) => label);

test("the candidates work at once and apart, on the listed models in turn", () => {
  const world = trying({ models: ["acme/small", "other/big"] });
  expect(IMPLEMENTERS.map((alias) => [world.worker(alias).directory, world.promptOf(alias).model])).toEqual([
    ["/lanes/1", "acme/small"],
    ["/lanes/2", "other/big"],
    ["/lanes/3", "acme/small"],
  ]);
});

test("the judge picks among those that pass without knowing who made them, and the report says why and at what cost", () => {
  const world = checked([{}, {}, failing("adds")], { models: ["acme/small", "other/big"] });
  expect(finalists(world)).toEqual(["A", "B"]);
  expect(describeBrief(world.promptOf("judge").brief)).not.toMatch(/acme|other\/big|implementer/);
  world.says("judge", CHOOSE_B);
  expect(world.promptOf("reviewer").brief.steps).toMatchObject([{ note: "Done by implementer-2." }]);
  world.says("reviewer", ACCEPT);
  expect(adopted(world)).toEqual([2]);
  expect(world.report).toMatch(
    /B \(implementer-2, other\/big, \$0\.25.*won\. The judge chose it: It is the smallest\.\n {2}C .*dropped\. It fails 1 test \(adds\)/,
  );
});

test("the status calls only the winner merged", () => {
  const world = checked();
  const states = () => viewOf({ value: world.state, context: world.run }).steps.map(({ state }) => state);
  expect(states()).toEqual(["built", "built", "built"]);
  world.says("judge", CHOOSE_B);
  expect(states()).toEqual(["dropped", "merged", "dropped"]);
});

test.each([
  ["one is left", [failing("a"), failing("a"), {}], 3],
  ["those that are left have one tree", [failing("a"), { tree: "same" }, { tree: "same" }], 2],
])("no judge is asked when %s", (_, findings, winner) => {
  const world = checked(findings);
  expect([adopted(world), world.atWork]).toEqual([[winner], ["reviewer"]]);
});

test("when none passes, the nearest is reworked by its own implementer, and alone", () => {
  const world = checked([failing("a", "b"), failing("a"), failing("a", "b", "c")]);
  expect([adopted(world), world.atWork, world.run.round]).toEqual([[2], ["implementer-2"], 1]);
  world.says("implementer-2", DONE);
  expect([world.atWork, world.asked("candidates.check").length]).toEqual([["reviewer"], 1]);
});

test.each([
  ["that both others pass is dropped", [failsTestOf(2)], ["B", "C"]],
  ["that another fails too stays", [failsTestOf(2), {}, failsTestOf(2)], ["A", "B", "C"]],
  ["that merely does not load with it stays", [failsTestOf(2, true)], ["A", "B", "C"]],
])("a candidate that fails another's test %s", (_, findings, labels) => {
  expect(finalists(checked(findings))).toEqual(labels);
});

test("a candidate that blocks or loses its provider holds up nobody", () => {
  const world = trying();
  world.says("implementer", BLOCKER);
  world.fails("implementer-3", "quota_limited", HOUR);
  world.says("implementer-2", DONE);
  expect(world.asked("candidates.check")).toMatchObject([{ lanes: [2] }]);
  world.answer("candidates.check");
  expect(world.attention).toEqual([]);
  world.says("reviewer", ACCEPT);
  expect(world.report).toMatch(/A \(implementer,.*was dropped\. It could not go on/);
});

test("the run blocks when no candidate can go on", () => {
  const world = trying();
  for (const alias of IMPLEMENTERS) world.fails(alias, "auth");
  expect(world.state).toBe("blocker.workers");
});

test("one budget covers all candidates", () => {
  const world = trying({ budget: { usd: 0.5 } });
  for (const alias of IMPLEMENTERS.slice(0, 2)) world.says(alias, DONE, usage);
  expect([world.state, world.atWork]).toEqual(["blocker.budget", []]);
});

test("a judge that names no finalist is asked once more, and then the evidence decides", () => {
  const evidence = { shown: [{ name: "adds", message: "", weak: false }], eitherWay: [], changesCode: true };
  const world = checked([{}, failing("a"), { evidence }]);
  world.says("judge", CHOOSE_B);
  expect(world.promptOf("judge").followUp.reason).toMatch(/one of C, A/);
  world.says("judge", CHOOSE_B);
  expect(adopted(world)).toEqual([3]);
});

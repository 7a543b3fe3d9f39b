import { expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { ACCEPT, DONE } from "../samples.ts";
import { implementing } from "../world.ts";

/** Each hand-in fails these tests. Gives the world, and who was at work on which model after each. */
function failingIn(...rounds) {
  const world = implementing({
    tests: {},
    maxRounds: 9,
    models: ["acme/small"],
    escalate: ["acme/big", "acme/huge"],
  });
  const workers = rounds.map((newFailures, index) => {
    world.host.tests = { newFailures };
    world.says(world.atWork[0], `[TEAM_DONE] Try ${index + 1}.`);
    return `${world.atWork} ${world.promptOf(world.atWork[0]).model}`;
  });
  return { world, workers };
}

test("each round that fails on the same tests as the last goes to the next model, and the last model stays", () => {
  expect(failingIn(["a"], ["a"], ["a", "b"], ["a", "b"]).workers).toEqual([
    "implementer acme/small",
    "implementer-2 acme/big",
    "implementer-3 acme/huge",
    "implementer-3 acme/huge",
  ]);
});

test("a model that gets somewhere keeps the work", () => {
  expect(new Set(failingIn(["a", "b"], ["a"], ["c"]).workers)).toEqual(new Set(["implementer acme/small"]));
});

test("the stronger model is told what was tried, and the report names it", () => {
  const { world } = failingIn(["a"], ["a"]);
  expect(describeBrief(world.promptOf("implementer-2").brief)).toMatch(/You take over.*Try 1\..*Try 2\./s);
  world.host.tests = {};
  world.says("implementer-2", DONE);
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain("In round 2, acme/big took over as implementer");
});

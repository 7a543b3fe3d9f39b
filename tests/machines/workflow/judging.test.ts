import { describe, expect, test } from "vitest";
import { ACCEPT, DONE, MOVED, OTHER_RUN_LANDED, OTHER_TREE, PLAN, TAKEN_OUT } from "../samples.ts";
import { workflowOf, workflows } from "../workflows.ts";
import { World } from "../world.ts";

describe("a workflow with no check stage checks the rework before it lands", () => {
  test.each([
    ["a conflict with another run", ["workspace.land", OTHER_RUN_LANDED], {}],
    ["a merge that failed its checks", ["workspace.land", MOVED], { newFailures: ["calls the old name"] }],
    ["a failed confirmation", ["workspace.confirm", TAKEN_OUT], {}],
  ])("after %s", (_, result, tests) => {
    const world = new World({ request: { workflow: workflows.bare }, confirm: true, results: [result] });
    world.host.tests = tests;
    world.says("implementer", DONE);
    world.host.tests = {};
    world.says("implementer", DONE);

    expect(world.state).toBe("final-acceptance-pass");
    expect(world.run.results.rechecking).toMatchObject({ outcome: "passed", tree: world.host.tree });
  });
});

const lateCheck = workflowOf("late check", {
  building: { kind: "implement" },
  reading: { kind: "review" },
  checking: { kind: "check" },
});

test("a file that a check regenerates after the review is reviewed too", () => {
  const world = new World({ request: { workflow: lateCheck } });
  world.says("implementer", DONE);
  world.slow = ["checks.run"];
  world.says("reviewer", ACCEPT);
  world.host.edits += 1;
  world.slow = [];
  world.answer("checks.run");

  expect([world.atWork, world.asked("workspace.land")]).toEqual([["reviewer"], []]);
  world.says("reviewer", ACCEPT);
  expect(world.state).toBe("final-acceptance-pass");
});

test("a verdict on files that changed under the review does not count, although a later check restores them", () => {
  const world = new World({ request: { workflow: lateCheck } });
  world.says("implementer", DONE);
  const earlier = world.actors.effects.length;
  world.willAnswer("tree.compare", OTHER_TREE);
  world.says("reviewer", ACCEPT);

  expect(world.actors.effects[earlier].type).toBe("tree.compare");
  expect(world.promptOf("reviewer").brief.changedSinceLastReview).toEqual(OTHER_TREE.changedFiles);
  world.says("reviewer", ACCEPT);
  expect(world.state).toBe("final-acceptance-pass");
});

test("a plan that the user has turned down is not built, and the implementer gets their note", () => {
  const workflow = workflowOf("second half", {
    sketching: { kind: "implement" },
    planning: { kind: "plan" },
    signing: { kind: "approve" },
    building: { kind: "implement" },
  });
  const world = new World({ request: { workflow } });
  world.says("implementer", DONE);
  world.says("planner", PLAN);
  world.intervene("unblock", { note: "The sketch is wrong." });

  expect(world.promptOf("implementer").brief).toMatchObject({
    kind: "rework",
    userNote: "The sketch is wrong.",
  });
});

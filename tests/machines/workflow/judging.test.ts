import { describe, expect, test } from "vitest";
import { ACCEPT, DONE, MOVED, OTHER_RUN_LANDED, TAKEN_OUT } from "../samples.ts";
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

test("a file that a check regenerates after the review is reviewed too", () => {
  const workflow = workflowOf("late check", {
    building: { kind: "implement" },
    reading: { kind: "review" },
    checking: { kind: "check" },
  });
  const world = new World({ request: { workflow } });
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

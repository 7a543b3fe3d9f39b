import { describe, expect, test } from "vitest";
import { viewOf } from "../../../src/relay/runs/view/view.ts";
import {
  ACCEPT,
  ACCEPT_WITH_CONSENT,
  DONE,
  DONE_WITH_REASON,
  NEW_SETTINGS,
  PLAN,
  planOf,
  SETUP_FAILED,
} from "../samples.ts";
import { workflows } from "../workflows.ts";
import { implementing, RUN, World } from "../world.ts";

const OLD = { oldFailures: ["sum > rounds"] };

/** The implementer hands in, and this is what the tests then say. */
function handIn(world, tests, text = DONE) {
  world.host.tests = tests;
  world.says("implementer", text);
}

const statusOf = (world) => viewOf(world.actors.snapshots.get(RUN));
const failuresToFix = (world) =>
  world
    .promptOf("implementer")
    .brief.failedChecks.flatMap(({ failures }) => failures.map(({ name }) => name));

describe("a test that failed before the run", () => {
  const unrelated = { task: "Add a product" };

  function goingOn(options) {
    const world = implementing({ tests: OLD, request: unrelated, ...options });
    expect(world.promptOf("planner").followUp).toMatchObject({
      checks: [{ failures: [{ name: "sum > rounds" }] }],
    });
    world.says("planner", PLAN);
    return world;
  }

  test("holds nothing up, is named to every role, and is in the report", () => {
    const world = goingOn();
    expect(world.promptOf("implementer").brief.oldFailures).toEqual(["sum > rounds"]);
    handIn(world, OLD);
    expect(world.promptOf("reviewer").brief.oldFailures).toEqual(["sum > rounds"]);
    world.says("reviewer", ACCEPT);
    expect([world.state, world.run.round]).toEqual(["final-acceptance-pass", 0]);
    expect(world.report).toContain('Failing before the change too: "sum > rounds"');
  });

  test("is no excuse for a new failure in the same check", () => {
    const world = goingOn();
    handIn(world, { ...OLD, newFailures: ["sum > adds"] });
    expect(failuresToFix(world)).toEqual(["sum > adds"]);
  });

  test("must pass if the task says so, although the planner does not, and also under corrected checks", () => {
    const world = goingOn({ request: { task: "Fix the failing test" } });
    world.intervene("retry", { settings: { ...NEW_SETTINGS, checks: ["npm test -- --ci"] } });
    handIn(world, OLD);
    expect(failuresToFix(world)).toEqual(["sum > rounds"]);
  });

  test("stops the run if it passes in the user's tree, since the worktree then lacks something", () => {
    const world = implementing({ tests: OLD, request: unrelated });
    world.host.tests = {};
    world.says("planner", PLAN);
    expect(world.state).toBe("blocker.alreadyFailing");
    expect(statusOf(world).checks).toMatchObject([{ status: "failed", tests: { passed: 9, failed: 1 } }]);
  });
});

describe("a test that the task is to fix", () => {
  const fixing = () =>
    implementing({ tests: OLD, plan: planOf({ a: {} }, { fixes: ["test_sum.py::rounds"] }) });

  test.each([
    ["still fails", OLD],
    ["was deleted", { missing: ["sum > rounds"] }],
  ])("goes back as often as it %s, whatever the reason given", (_, tests) => {
    const world = fixing();
    for (const round of [1, 2]) {
      handIn(world, tests, '[TEAM_DONE] {"note": "Done.", "removedTests": {"rounds": "It was wrong."}}');
      expect([world.run.round, failuresToFix(world)]).toEqual([round, ["sum > rounds"]]);
    }
  });

  function editedTwice() {
    const world = fixing();
    handIn(world, { unproven: ["sum > rounds"] });
    expect(world.promptOf("implementer").brief.failedChecks).toMatchObject([
      { unproven: [{ name: "sum > rounds" }] },
    ]);
    world.says("implementer", DONE);
    world.says("reviewer", ACCEPT);
    expect(world.attention).toMatchObject([{ kind: "tests_changed" }]);
    return world;
  }

  test("and that passes only as it was edited goes back once, and then only the user can let it land", () => {
    const world = editedTwice();
    for (const by of ["manager", "peer"]) expect(world.intervene("approve", { by })).toBe(false);
    world.intervene("approve");
    expect(world.report).toContain('Passing only as they were changed: "sum > rounds"');
  });

  test("goes back again if the user refuses the edit", () => {
    const world = editedTwice();
    world.intervene("unblock", { note: "The test is right." });
    expect(world.promptOf("implementer").brief.userNote).toBe("The test is right.");
  });

  test.each([
    ["Fix the failing test", ["sum > rounds"]],
    ["Make rounds pass", ["sum > rounds"]],
    ["Fix a typo in the README", undefined],
    ["Add a flag. Do not fix the failing tests", undefined],
  ])("is told from the task %j where there is no planner", (task, toFix) => {
    const world = new World({ tests: OLD, request: { task, workflow: workflows.solo } });
    expect(world.promptOf("implementer").brief.toFix).toEqual(toFix);
  });
});

describe("any other test that no longer runs", () => {
  function explained() {
    const world = implementing({ tests: {} });
    handIn(world, { missing: ["sum > legacy"] }, DONE_WITH_REASON);
    expect(world.promptOf("implementer").brief.failedChecks).toMatchObject([{ missing: ["sum > legacy"] }]);
    world.says("implementer", DONE_WITH_REASON);
    return world;
  }

  test("goes back once, and then lands with a reason and the reviewer's consent by name", () => {
    const world = explained();
    expect(world.promptOf("reviewer").brief.removedTests).toEqual([
      { name: "sum > legacy", reason: "Its feature is gone." },
    ]);
    world.says("reviewer", ACCEPT_WITH_CONSENT);
    expect(world.report).toContain('No longer run: "sum > legacy" (Its feature is gone.)');
  });

  test("does not land on the word of a reviewer that passes everything", () => {
    const world = explained();
    world.says("reviewer", ACCEPT);
    expect(world.promptOf("reviewer").followUp).toEqual({ kind: "consent", tests: ["sum > legacy"] });
    world.says("reviewer", ACCEPT);
    expect([world.state, world.asked("workspace.land")]).toEqual(["blocker.tests", []]);
  });

  test("keeps going back while no reason is given", () => {
    const world = implementing({ tests: {} });
    for (let round = 0; round <= 3; round++) handIn(world, { missing: ["sum > legacy"] });
    expect(world.state).toBe("blocker.rounds");
  });
});

describe("a waiver", () => {
  function blocked() {
    const world = implementing({ tests: {}, maxRounds: 1 });
    for (const _ of [1, 2]) handIn(world, { newFailures: ["sum > adds", "io > reads"] });
    expect(statusOf(world).checks).toMatchObject([{ status: "failed", newFailures: 2 }]);
    return world;
  }

  test("covers the failures that the user saw, and none that comes later", () => {
    const world = blocked();
    world.intervene("waive");
    world.says("reviewer", '[TEAM_DONE] {"phase": "changes-requested", "findings": ["Rename it."]}');
    world.intervene("extend");
    handIn(world, { newFailures: ["sum > adds", "sum > carries"] });
    expect(world.attention[0].reason).toContain("sum > carries");
    expect(world.attention[0].reason).not.toContain("sum > adds");
  });

  test("covers only the tests that it names", () => {
    const world = blocked();
    world.intervene("waive", { tests: ["adds"] });
    expect(world.state).toBe("blocker.rounds");
    world.intervene("waive", { tests: ["io"] });
    expect(world.state).toBe("done.reviewing");
  });
});

test("a flaky test costs no round, and is named", () => {
  const world = implementing({ tests: {} });
  handIn(world, { flaky: ["io > waits"] });
  world.says("reviewer", ACCEPT);
  expect(world.run.round).toBe(0);
  expect(world.report).toContain('Flaky: "io > waits"');
});

describe("a retry with corrected settings", () => {
  test("sets up with the new commands", () => {
    const world = new World({ setup: ["npm ci"], results: [["lane.open", SETUP_FAILED]] });
    world.says("planner", PLAN);
    world.intervene("retry", { settings: NEW_SETTINGS });
    expect([world.asked("lane.open").at(-1).setup, world.atWork]).toEqual([["make deps"], ["implementer"]]);
  });

  test("runs the new checks on the same work, and is for the user alone", () => {
    const world = implementing({ maxRounds: 0 });
    world.host.failing = ["npm test"];
    world.says("implementer", DONE);
    expect(world.intervene("retry", { settings: NEW_SETTINGS, by: "manager" })).toBe(false);
    world.intervene("retry", { settings: NEW_SETTINGS });
    expect(world.promptOf("reviewer").brief.checks).toMatchObject([{ command: "make test" }]);
  });
});

test("a planner that revises its steps on seeing the failures keeps its approach", () => {
  const world = implementing({ tests: OLD, plan: planOf({ a: {} }) });
  world.says("planner", planOf({ b: {} }, { note: "That failure is unrelated." }));
  expect(world.promptOf("implementer").brief).toMatchObject({ plan: "The plan.", step: { id: "b" } });
});

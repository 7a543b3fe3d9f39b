import { expect, test } from "vitest";
import { ACCEPT, DIAMOND, DONE, PLAN, planOf, SETUP_FAILED } from "../samples.ts";
import { implementing, startingFromRed, World } from "../world.ts";

test("the first worktree is prepared and checked while the planner thinks", () => {
  const world = new World({ slow: ["checks.run"] });
  expect(world.atWork).toEqual(["planner"]);
  expect(world.asked("checks.run")).toHaveLength(1);
  world.says("planner", PLAN);
  expect(world.atWork).toEqual([]);
  world.answer("checks.run");
  expect(world.atWork).toEqual(["implementer"]);
});

test("a plan with a cycle goes back to the planner with the issue", () => {
  const world = implementing({ plan: planOf({ a: { dependsOn: ["b"] }, b: { dependsOn: ["a"] } }) });
  expect(world.promptOf("planner").followUp).toEqual({
    kind: "reminder",
    reason: expect.stringMatching(/a.*b/s),
  });
});

test("a failing check that the plan fixes holds nothing up", () => {
  const world = implementing({ failing: ["npm test"], plan: planOf({ a: {} }, { fixes: ["npm test"] }) });
  expect(world.atWork).toEqual(["implementer"]);
});

test.each([
  ["none"],
  [["None."]],
  ["N/A"],
  ["[]"],
  [false],
  ["-"],
  ["no checks"],
  ["(none: it is unrelated)"],
])("a plan whose fixes are %j declares no failing check", (fixes) => {
  const world = implementing({ failing: ["npm test"], plan: planOf({ a: {} }, { fixes }) });
  expect(world.run.fixes).toEqual([]);
  expect(world.promptOf("planner").followUp).toMatchObject({ kind: "already_failing" });
});

test.each(["node check.js", "no-unused-vars", "none.test.js", "求和"])(
  "a plan declares a check as %j",
  (fixes) => {
    const world = implementing({ failing: ["npm test"], plan: planOf({ a: {} }, { fixes }) });
    expect(world.atWork).toEqual(["implementer"]);
  },
);

test("the planner is asked once about a failing check, and its answer leaves the steps as they were", () => {
  const world = implementing({ failing: ["npm test"], plan: DIAMOND });
  expect(world.promptOf("planner").followUp).toMatchObject({ kind: "already_failing" });
  world.says("planner", '[TEAM_DONE] {"note": "That is the task.", "fixes": ["npm test"]}');
  expect(world.run.steps.map(({ id }) => id)).toEqual(["top", "left", "right", "bottom"]);
});

test("a failing check that nobody declares goes to a user, and once waived it costs no round", () => {
  const world = startingFromRed();
  expect(world.attention).toMatchObject([{ kind: "already_failing", suggestedAction: "waive" }]);
  expect(world.intervene("waive", { by: "manager" })).toBe(false);
  world.intervene("waive");
  world.says("implementer", DONE);
  world.says("reviewer", ACCEPT);
  expect(world.run).toMatchObject({ round: 0, end: { outcome: "accepted" } });
});

test("unblock gives the failing check to the team, which must then fix it", () => {
  const world = startingFromRed();
  world.intervene("unblock", { by: "manager" });
  world.says("implementer", DONE);
  expect(world.promptOf("implementer").brief.kind).toBe("rework");
});

test("a check that fails only in the worktree points to the settings", () => {
  const world = implementing({ failing: ["npm test"] });
  world.host.failingInProject = [];
  world.says("planner", PLAN);
  expect(world.attention[0].advice).toMatch(/setup.*carry.*retry/);
});

test.each(["worktree", "none"])(
  "with isolation %s, retry starts from the fixed tree and keeps the plan",
  (isolation) => {
    const world = startingFromRed({ isolation });
    world.host.failing = [];
    world.intervene("retry");
    expect(world.asked("workspace.remove")).toMatchObject([{ force: true }]);
    expect(world.asked("workspace.open")).toHaveLength(2);
    expect(world.atWork).toEqual(["implementer"]);
  },
);

test("a failed setup of the check directory blocks, and is not taken for a failing check", () => {
  const changes = { files: [], fileCount: 0, affectChecks: [], patchFile: "/patch" };
  const inspection = {
    tree: "tree",
    checks: [SETUP_FAILED.result],
    changes,
    setupFailure: SETUP_FAILED.result,
  };
  const world = implementing({ results: [["checks.run", inspection]] });
  expect([world.state, world.atWork]).toEqual(["blocker.setup", []]);
});

test("the planner works in a copy that needs no setup, and is kept out of the user's directory", () => {
  const world = new World();
  expect(world.asked("session.create")[0]).toMatchObject({
    access: "read",
    directory: "/plan",
    keepOutOf: "/project",
  });
});

test("the planner's directory is not made anew while the planner is in a turn there", () => {
  const world = new World({ results: [["lane.open", SETUP_FAILED]] });
  world.intervene("retry");
  expect([world.atWork, world.asked("workspace.remove")]).toEqual([["planner"], []]);
  world.says("planner", PLAN);
  expect(world.atWork).toEqual(["implementer"]);
});

test("a failed setup blocks with its output", () => {
  const world = implementing({ results: [["lane.open", SETUP_FAILED]] });
  expect(world.state).toBe("blocker.setup");
  expect(world.report).toContain("> output of npm ci");
  world.intervene("retry");
  expect(world.atWork).toEqual(["implementer"]);
});

test("a run that cannot take its snapshot fails before it has hired anybody", () => {
  const world = new World({ results: [["workspace.open", new Error("The disk is full.")]] });
  expect(world.state).toBe("failed");
  expect(world.report).toContain("The disk is full.");
  expect(world.asked("session.create")).toEqual([]);
});

test("only a user approves a command, and a waived one is never run", () => {
  const world = new World({ checks: ["npm test", "make"], request: { unapproved: ["make"] } });
  expect(["manager", "peer"].map((by) => world.intervene("approve", { by }))).toEqual([false, false]);
  world.intervene("waive");
  expect(world.asked("checks.run")).toMatchObject([{ checks: ["npm test"] }]);
});

test.each([
  ["approve", ["sandbox"]],
  ["waive", []],
])(
  "a project's guarded setting waits for the user, and after %s the host is given %j",
  (action, approved) => {
    const shown = '"sandbox": "off"';
    const world = new World({ guarded: [{ key: "sandbox", shown }], request: { unapproved: [shown] } });
    expect(world.report).toContain(`need your approval:\n> ${shown}`);
    expect(world.report).not.toContain("bash");
    expect(world.asked("workspace.open")).toEqual([]);
    world.intervene(action);
    expect(world.asked("workspace.open")).toMatchObject([{ approved }]);
  },
);

test.each([
  ["approve", "none", [], true],
  ["waive", "worktree", ["npm ci"], false],
])(
  "a project that asks to work in place waits, and after %s has isolation %s",
  (action, isolation, setup, inPlace) => {
    const shown = '"isolation": "none"';
    const request = { unapproved: [shown], inPlace: true };
    const world = new World({ setup: ["npm ci"], guarded: [{ key: "isolation", shown }], request });
    expect(world.report).toContain("edits your files directly");
    expect([world.intervene(action, { by: "manager" }), world.asked("workspace.open")]).toEqual([false, []]);
    world.intervene(action);
    expect(world.asked("workspace.open")).toMatchObject([{ isolation }]);
    expect([world.asked("lane.open")[0].setup, world.run.inPlace]).toEqual([setup, inPlace]);
  },
);

test.each([
  ["approve", 1],
  ["waive", 0],
])("a project's `confirm` over the user's false, after %s, is confirmed %i times", (action, times) => {
  const shown = '"confirm": true';
  const guarded = [{ key: "confirm", shown }];
  const world = new World({
    confirm: false,
    guarded,
    slow: ["workspace.confirm"],
    request: { unapproved: [shown] },
  });
  world.intervene(action);
  world.says("planner", PLAN);
  world.says("implementer", DONE);
  world.says("reviewer", ACCEPT);
  expect(world.asked("workspace.confirm")).toHaveLength(times);
});

test("approvePlan holds the plan for a user, who can send it back with a note", () => {
  const world = implementing({ approvePlan: true });
  expect(world.state).toBe("blocker.plan");
  expect(world.intervene("approve", { by: "manager" })).toBe(false);
  expect(world.intervene("unblock")).toBe(false);

  world.intervene("unblock", { note: "Split it." });
  expect(world.promptOf("planner").followUp).toEqual({ kind: "plan_sent_back", note: "Split it." });
  world.says("planner", DIAMOND);
  expect(world.report).toContain("4. bottom");
  world.intervene("approve");
  expect(world.promptOf("implementer").brief.step.id).toBe("top");
});

import { expect, test } from "vitest";
import { BLOCKER, CONFLICT, DIAMOND, DONE, planOf, REJECT, SETUP_FAILED } from "../samples.ts";
import { implementing } from "../world.ts";

const stepsAtWork = (world) => world.atWork.map((alias) => world.worker(alias).assignment.brief.step.id);
const independent = planOf({ a: {}, b: {}, c: {} });

test("a diamond runs in order, and its last step gets the notes of those that it builds on", () => {
  const world = implementing({ plan: DIAMOND });
  expect(stepsAtWork(world)).toEqual(["top"]);
  world.says("implementer", DONE);
  expect(stepsAtWork(world)).toEqual(["left", "right"]);
  world.says("implementer-2", "[TEAM_DONE] Right is in.");
  expect(stepsAtWork(world)).toEqual(["left"]);
  world.says("implementer", "[TEAM_DONE] Left is in.");
  expect(world.promptOf("implementer").brief.buildsOn.map(({ note }) => note)).toEqual([
    "Left is in.",
    "Right is in.",
  ]);
});

test("the reviewer gets an implementer's evidence and deliverables with its note", () => {
  const world = implementing();
  const handIn = { note: "Fixed.", evidence: ["3 tests pass"], deliverables: ["sum.js", "sum.md"] };
  world.says("implementer", `[TEAM_DONE] ${JSON.stringify(handIn)}`);
  expect(world.promptOf("reviewer").brief.steps[0].note).toBe(
    "Fixed.\n3 tests pass\nDeliverables: sum.js, sum.md",
  );
});

test("a chain stays with its worker and worktree", () => {
  const world = implementing({ plan: planOf({ a: {}, b: {}, c: { dependsOn: ["b"] } }) });
  world.says("implementer", DONE);
  world.says("implementer-2", DONE);
  expect(world.atWork).toEqual(["implementer-2"]);
});

test.each([
  [{}, ["a", "b", "c"]],
  [{ maxParallel: 2 }, ["a", "b"]],
  [{ isolation: "none" }, ["a"]],
])("with %j, the independent steps that start are %j", (settings, started) => {
  expect(stepsAtWork(implementing({ plan: independent, ...settings }))).toEqual(started);
});

test("steps that name the same file, or its folder, do not overlap", () => {
  const plan = planOf({
    a: { files: ["src/"] },
    b: { files: ["src/sum.js"] },
    c: { files: ["src2/sum.js"] },
  });
  expect(stepsAtWork(implementing({ plan }))).toEqual(["a", "c"]);
});

test("a blocked step holds up only its dependants", () => {
  const world = implementing({
    plan: planOf({ a: {}, b: {}, c: { dependsOn: ["a"] }, d: { dependsOn: ["b"] } }),
  });
  world.says("implementer", BLOCKER);
  world.says("implementer-2", DONE);
  expect([world.state, stepsAtWork(world)]).toEqual(["progress.implementing", ["d"]]);
  world.says("implementer-2", DONE);
  expect(world.state).toBe("blocker.workers");
});

test("a conflict goes back to its implementer with the files, and after three tries to a user", () => {
  const world = implementing({ plan: planOf({ a: {}, b: {} }) });
  world.says("implementer", DONE);
  world.willAnswer("lane.merge", CONFLICT, CONFLICT, CONFLICT, CONFLICT);
  for (let tries = 0; tries < 3; tries++) {
    world.says("implementer-2", DONE);
    expect(world.promptOf("implementer-2").followUp).toEqual({ kind: "conflict", files: ["sum.js"] });
  }
  world.says("implementer-2", DONE);
  expect(world.attention[0].reason).toMatch(/sum\.js.*\/lanes\/2/);
  world.intervene("retry");
  expect(world.atWork).toEqual(["reviewer"]);
});

test("a setup that fails in a later worktree is retried without discarding the others' work", () => {
  const world = implementing({ plan: DIAMOND });
  world.willAnswer("lane.open", { status: "open", directory: "/lanes/1" }, SETUP_FAILED);
  world.says("implementer", DONE);
  world.intervene("retry");
  expect(stepsAtWork(world)).toEqual(["left", "right"]);
  expect(world.asked("workspace.remove")).toEqual([]);
});

test("rework goes to one implementer in the merged tree, with every step's note", () => {
  const world = implementing({ plan: independent });
  for (const alias of world.atWork) world.says(alias, DONE);
  world.says("reviewer", REJECT);
  expect(world.atWork).toEqual(["implementer"]);
  expect(world.promptOf("implementer").brief.steps).toHaveLength(3);
});

test("a plan of a hundred steps is worked off by maxParallel implementers", () => {
  const world = implementing({
    plan: planOf(Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`s${n}`, {}]))),
  });
  while (world.state === "progress.implementing") world.says(world.atWork[0], DONE);
  expect(world.asked("lane.merge")).toHaveLength(100);
  expect(world.run.members.filter(({ role }) => role === "implementer")).toHaveLength(4);
});

test("a step that undid the user's work goes back to its implementer with the files", () => {
  const world = implementing({ plan: planOf({ a: {} }) });
  world.willAnswer("lane.merge", { status: "restored", files: ["key"], conflicts: [] });
  world.says("implementer", DONE);
  expect(world.promptOf("implementer").followUp).toEqual({ kind: "restored", files: ["key"] });
});

import { expect, test } from "vitest";
import { describeBrief, describeFollowUp } from "../../../src/host/prompts/briefs.ts";
import { ACCEPT, BLOCKER, CHOOSE_B, DONE, HOUR, PLAN, planOf, REJECT } from "../samples.ts";
import { workflows } from "../workflows.ts";
import { implementing, reviewing, World } from "../world.ts";

const NOTE = "No changeset, only fix the space bug";
const amend = (world, details) => world.intervene("amend", { note: NOTE, ...details });
const briefOf = (world, alias) => describeBrief(world.promptOf(alias).brief);

test("an implementer is interrupted, and the reviewer and the report have the amendment", () => {
  const world = implementing();
  const turn = world.progress("implementer");
  amend(world);

  expect(world.turnOf("implementer").key).not.toBe(turn.key);
  expect(briefOf(world, "implementer")).toContain(`> - ${NOTE}`);
  expect(describeFollowUp(world.promptOf("implementer").followUp)).toContain("the task was amended");

  world.says("implementer", DONE);
  expect(briefOf(world, "reviewer")).toContain(`> - ${NOTE}`);
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain(`The user amended the task:\n> ${NOTE}`);
  expect(world.asked("lane.merge")).toHaveLength(1);
});

test("during the review it sends the work back at no cost of a round, to be reviewed by fresh eyes", () => {
  const world = reviewing();
  world.says("reviewer", REJECT);
  world.says("implementer", DONE);
  world.progress("reviewer");
  amend(world);

  expect([world.state, world.atWork, world.run.round]).toEqual(["progress.implementing", ["implementer"], 1]);
  expect(briefOf(world, "implementer")).toMatch(/^The task has been amended/);
  world.says("implementer", DONE);
  expect(briefOf(world, "reviewer-2")).toContain(NOTE);
  expect(briefOf(world, "reviewer-2")).not.toContain("Handle zero.");
});

test("an acceptance from before it is void, even if no file changes afterwards", () => {
  const world = reviewing({ slow: ["tree.compare"] });
  world.says("reviewer", ACCEPT);
  amend(world);
  expect([world.state, world.atWork]).toEqual(["ready", []]);

  world.answer("tree.compare");
  world.willAnswer("lane.merge", { status: "unchanged" }, { status: "unchanged" });
  world.says("implementer", DONE);
  world.says("implementer", DONE);
  expect([world.atWork, world.asked("workspace.land")]).toEqual([["reviewer"], []]);
});

test("after parallel steps, one implementer brings the whole change in line", () => {
  const world = implementing({ plan: planOf({ a: {}, b: {}, changeset: { dependsOn: ["a", "b"] } }) });
  world.says("implementer", DONE);
  amend(world);
  world.says("implementer-2", DONE);
  const [next] = world.atWork;
  expect(briefOf(world, next)).toContain(NOTE);

  world.willAnswer("lane.merge", { status: "unchanged" });
  world.says(next, "[TEAM_DONE] It was withdrawn.");
  expect(world.promptOf("implementer").brief).toMatchObject({ kind: "rework", amended: true });
  world.says("implementer", DONE);
  expect([world.atWork, world.run.round]).toEqual([["reviewer"], 0]);
});

test("a plan that waits for approval is made again", () => {
  const world = implementing({ approvePlan: true });
  amend(world);
  expect([world.run.plan, world.atWork]).toEqual([null, ["planner"]]);
  expect(briefOf(world, "planner")).toContain(NOTE);
  world.says("planner", PLAN);
  expect(world.state).toBe("blocker.plan");
});

test("a candidate that was built before it goes back once it has won", () => {
  const world = new World({ tests: {}, maxRounds: 0, request: { workflow: workflows["best-of"] } });
  world.says("implementer", DONE);
  amend(world);
  for (const alias of ["implementer-2", "implementer-3"]) world.says(alias, DONE);
  world.says("judge", CHOOSE_B);
  expect(world.promptOf("implementer-2").brief).toMatchObject({
    kind: "rework",
    amended: true,
    round: 0,
    maxRounds: 0,
  });
});

test("it ends a wait for an answer or for more rounds, but no pause and no wait for a quota", () => {
  const asking = implementing();
  asking.says("implementer", BLOCKER);
  const exhausted = reviewing({ maxRounds: 0 });
  exhausted.says("reviewer", REJECT);
  const paused = reviewing();
  paused.intervene("pause");
  const parked = implementing();
  parked.fails("implementer", "quota_limited", HOUR);

  const worlds = [asking, exhausted, paused, parked];
  for (const world of worlds) amend(world);
  expect(worlds.map(({ atWork }) => atWork)).toEqual([["implementer"], ["implementer"], [], []]);

  paused.intervene("resume");
  parked.wait(2 * HOUR);
  for (const world of worlds) expect(briefOf(world, "implementer")).toContain(NOTE);
});

test("it is refused once the change is landing, and from a model while the user holds a worker", () => {
  const landing = reviewing({ slow: ["workspace.land"] });
  landing.says("reviewer", ACCEPT);
  const held = implementing();
  held.intervene("pause", { targetAlias: "implementer" });

  expect([amend(landing), amend(held, { by: "manager" }), amend(held)]).toEqual([false, false, true]);
});

test("a plan that is handed in again, after a question about failing checks, shows in the chat only if it changed", () => {
  const plansShown = (steps) => {
    const world = implementing({ failing: ["npm test"], plan: planOf({ a: {} }) });
    world.says("planner", planOf(steps, { fixes: ["npm test"] }));
    return world.wholeChat.filter(({ content }) => content.text.includes("has a plan")).length;
  };

  expect([plansShown({ a: {} }), plansShown({ a: {}, b: {} })]).toEqual([1, 2]);
});

test("the plan shows in the chat as soon as it is made, briefly and without waking the model", () => {
  const steps = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`s${index}`, {}]));
  const world = implementing({ plan: planOf(steps), slow: ["checks.run"] });

  expect(world.wholeChat).toMatchObject([{ wakes: false }]);
  expect(world.wholeChat[0].content.text).toMatch(
    /^run-1 has a plan:\n> The plan\.\n> 1\. s0\n.*> 10\. s9\n> and 2 more steps$/s,
  );
});

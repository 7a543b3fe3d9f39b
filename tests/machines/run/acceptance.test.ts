import { expect, test } from "vitest";
import { ACCEPT, DONE, HOUR, OTHER_TREE, PLAN, REJECT, UNCHANGED } from "../samples.ts";
import { implementing, RUN, reviewing, World } from "../world.ts";

test("an obedient team needs three turns, and the report wakes no model", () => {
  const world = reviewing();
  world.says("reviewer", ACCEPT, { cost: 0.5, tokens: 900 });

  expect(world.state).toBe("final-acceptance-pass");
  expect(world.asked("session.prompt").filter(({ letter }) => letter.wakes)).toHaveLength(3);
  for (const part of [
    "modified sum.js",
    "`npm test` passed",
    "final-acceptance-pass",
    "0 of 3",
    "$0.50, 900 tokens",
  ])
    expect(world.report).toContain(part);
  expect(world.asked("workspace.remove")).toMatchObject([{ landed: true, force: false }]);
  expect(world.actors.timers.size).toBe(0);
});

test("a manager that started the run with the tool is woken by the report", () => {
  const world = reviewing({ request: { origin: "tool" } });
  world.says("reviewer", ACCEPT);
  expect(world.chat).toMatchObject([{ wakes: true }]);
});

test("with no checks the report says that nothing was checked", () => {
  const world = reviewing({ checks: [] });
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain("nothing was checked");
});

test.each(["planner", "implementer"])("the %s cannot accept the work", (alias) => {
  const world = alias === "planner" ? new World() : implementing();
  world.says(alias, ACCEPT);
  expect(world.asked("workspace.land")).toEqual([]);
  expect(world.promptOf(alias).followUp.reason).toContain("Only the reviewer");
});

test.each([DONE, `The file says:\n> ${ACCEPT}`])("a reviewer's %j is no verdict", (text) => {
  const world = reviewing();
  world.says("reviewer", text);
  expect(world.state).toBe("done.reviewing");
  expect(world.promptOf("reviewer").followUp.kind).toBe("reminder");
});

test("a hand-in that changed nothing is sent back once, and then the reviewer and the report are told", () => {
  const world = implementing();
  world.willAnswer("lane.merge", UNCHANGED, UNCHANGED);
  world.says("implementer", DONE);
  expect(world.promptOf("implementer").followUp).toEqual({ kind: "unchanged" });

  world.says("implementer", DONE);
  expect(world.promptOf("reviewer").brief.steps).toMatchObject([{ unchanged: true }]);
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain("changed no file");
});

test("a hand-in that says it changed nothing on purpose goes to the reviewer at once", () => {
  const world = implementing({ results: [["lane.merge", UNCHANGED]] });
  world.says("implementer", '[TEAM_DONE] {"unchanged": true, "note": "It adds already."}');
  expect(world.promptOf("reviewer").brief.steps).toMatchObject([{ unchanged: true }]);
});

test("a failed check goes back with its output, and the reviewer is not asked", () => {
  const world = implementing();
  world.host.failing = ["npm test"];
  world.says("implementer", DONE);
  expect(world.atWork).toEqual(["implementer"]);
  expect(world.promptOf("implementer").brief).toMatchObject({
    kind: "rework",
    round: 1,
    failedChecks: [{ output: "output of npm test" }],
  });
});

test("findings go back until maxRounds, and then only a user grants more", () => {
  const world = reviewing({ maxRounds: 1 });
  world.says("reviewer", REJECT);
  expect(world.promptOf("implementer").brief.findings).toEqual(["Handle zero."]);
  world.says("implementer", DONE);
  expect(world.promptOf("reviewer").brief.earlierFindings).toEqual(["Handle zero."]);
  world.says("reviewer", REJECT);
  expect(world.state).toBe("blocker.rounds");

  expect(world.intervene("extend", { by: "manager" })).toBe(false);
  expect(world.intervene("waive")).toBe(false);
  world.intervene("extend", { note: "Zero means empty." });
  expect(world.promptOf("implementer")).toMatchObject({
    brief: { round: 2 },
    notes: [{ text: "Zero means empty." }],
  });
});

test("a check that a user waives goes to the reviewer, and the report says so", () => {
  const world = implementing({ maxRounds: 0 });
  world.host.failing = ["npm test"];
  world.says("implementer", DONE);
  expect(world.intervene("waive", { by: "manager" })).toBe(false);
  world.intervene("waive");
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain("`npm test` failed, waived by the user");
});

test("a tree that changed under the review is checked and reviewed again, and the second time it blocks", () => {
  const world = reviewing();
  world.willAnswer("tree.compare", OTHER_TREE, OTHER_TREE);
  world.says("reviewer", ACCEPT);
  expect(world.promptOf("reviewer").brief.changedSinceLastReview).toEqual(["notes.txt"]);

  world.says("reviewer", ACCEPT);
  expect(world.attention).toMatchObject([
    { kind: "tree_changed", reason: expect.stringContaining("notes.txt") },
  ]);
  world.intervene("retry");
  world.says("reviewer", ACCEPT);
  expect(world.state).toBe("final-acceptance-pass");
});

test("after a collision the worktrees stay, and the report gives the branch and the command", () => {
  const world = reviewing();
  world.willAnswer("workspace.land", {
    status: "collided",
    branch: "team/fix",
    command: "git merge",
    files: ["a"],
  });
  world.says("reviewer", ACCEPT);
  expect(world.report).toMatch(/^Not applied.*left untouched.*team\/fix.*team-relay land run-1.*git merge/s);
  expect(world.asked("workspace.remove")).toEqual([]);
});

test("nothing stops a run that is landing, so its report is true", () => {
  const world = reviewing({ slow: ["workspace.land"] });
  world.says("reviewer", ACCEPT);
  expect([world.intervene("cancel"), world.intervene("pause")]).toEqual([false, false]);
  world.send(RUN, { type: "manager.deleted" });
  world.send(RUN, { type: "host.lost" });
  world.send(RUN, { type: "host.adopted", awayMs: 5 * HOUR });
  world.answer("workspace.land");
  expect(world.state).toBe("final-acceptance-pass");
});

test("a cleanup by force is not lost on a removal that is under way", () => {
  const world = reviewing({ slow: ["workspace.remove"] });
  world.says("reviewer", ACCEPT);
  world.send(RUN, { type: "cleanup", force: true });
  world.answer("workspace.remove");
  expect(world.asked("workspace.remove").map(({ force }) => force)).toEqual([false, true]);
});

test("an outcome that comes twice counts once", () => {
  const world = new World({ slow: ["lane.merge"] });
  world.says("planner", PLAN);
  world.says("implementer", DONE);
  const [merge] = world.pending;
  expect([world.answer(merge), world.answer(merge, UNCHANGED)]).toEqual([true, false]);
  expect(world.atWork).toEqual(["reviewer"]);
});

import { expect, test } from "vitest";
import { reportOf } from "../../../src/relay/runs/view/report.ts";
import { ACCEPT } from "../samples.ts";
import { RUN, reviewing } from "../world.ts";

test.each([
  ["in-place", "branch", true],
  ["in-place", "apply", false],
  ["worktree", "branch", false],
])("for a run in mode %s with land %s, the report disowns the setting: %s", (mode, land, disowns) => {
  const workspace = { runId: "run-1", project: "/project", mode, base: "base" };
  const world = reviewing({ land, results: [["workspace.open", workspace]] });
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain("was accepted");
  expect(world.report.includes('"land": "branch" did not apply')).toBe(disowns);
});

test("an accepted run that worked in place names its recovery ref", () => {
  const recoveryRef = "refs/team-relay/0a1b2c3d/recovery";
  const workspace = { runId: "run-1", project: "/project", base: "base", mode: "in-place", recoveryRef };
  const world = reviewing({ results: [["workspace.open", workspace]] });
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain(`saved as ${recoveryRef}.`);
});

test("a canceled run says how to take what was merged, and names no branch that the user lacks", () => {
  const world = reviewing();
  world.intervene("cancel");
  expect(world.report).toContain("To take what was merged so far: git take-change\n");
  expect(world.report).toContain("To go on from its work: `/team-follow run-1 <task>`");
  expect(world.report).not.toContain("team/fix");

  world.send(RUN, { type: "cleanup", force: true });
  expect(reportOf(world.run)).not.toContain("take-change");
});

test("a run of 0.1.0 names its old branch only until a step is merged elsewhere", () => {
  const workspace = {
    runId: "run-1",
    project: "/project",
    base: "base",
    mode: "worktree",
    branch: "team/old",
  };
  const merged = { status: "merged", files: ["sum.js"], takeCommand: "git take-moved" };
  const reports = [[], [["lane.merge", merged]]].map((results) => {
    const world = reviewing({ results: [["workspace.open", workspace], ...results] });
    world.intervene("cancel");
    return world.report;
  });
  expect(reports).toEqual([
    expect.stringContaining("branch team/old"),
    expect.stringContaining("git take-moved"),
  ]);
});

test("a change that no branch can hold alone is reported with the cause and the command", () => {
  const withheld = { status: "withheld", files: ["draft.js"], command: "git take-change" };
  const world = reviewing({ land: "branch", results: [["workspace.land", withheld]] });
  world.says("reviewer", ACCEPT);
  expect(world.report).toMatch(/No branch was made: the change to draft\.js .*: git take-change\n/s);
});

test("force removes the recovery ref of a run in place, though its workspace was removed when it ended", () => {
  const world = reviewing({ isolation: "none" });
  world.says("reviewer", ACCEPT);
  for (const force of [false, true, true]) world.send(RUN, { type: "cleanup", force });
  expect(world.asked("workspace.remove")).toMatchObject([{ force: false }, { force: true }]);
});

test("the report names the uncommitted files that were deleted, and the edits that did not land", () => {
  const world = reviewing();
  world.willAnswer("workspace.land", { status: "applied", deleted: { files: ["key"], savedIn: "/saved" } });
  world.says("reviewer", ACCEPT);
  expect(world.report).toContain("It deleted key, which you had not committed. Copies are in /saved");

  const run = structuredClone(world.run);
  run.change.changes.leftOut = ["AGENTS.md"];
  expect(reportOf(run)).toContain("which do not land: AGENTS.md");
});

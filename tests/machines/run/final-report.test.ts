import { expect, test } from "vitest";
import { ACCEPT } from "../samples.ts";
import { reviewing } from "../world.ts";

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

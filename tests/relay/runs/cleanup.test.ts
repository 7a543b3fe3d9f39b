import { expect, test } from "vitest";
import { expectRefusal, startImplementing } from "./team.ts";

test("a run that is still going is cleaned up only by force, and its history stays", async () => {
  const hub = await startImplementing();
  await expectRefusal(hub.manager("team_cleanup"), "CONFLICT", "still going");
  const { cleaned } = await hub.user("team_cleanup", { force: true });
  expect(cleaned).toEqual(["planner", "implementer", "reviewer", "1 worktree"]);
  expect(hub.turnOf("implementer")).toBeUndefined();
  expect((await hub.manager("team_status")).status).toBe("canceled");
});

test("a removal that failed says why and can be repeated, and a branch with unlanded work is named", async () => {
  const hub = await startImplementing();
  await hub.user("team_intervene", { action: "cancel" });
  hub.results["workspace.remove"] = new Error("The folder is locked.");
  await expectRefusal(hub.user("team_cleanup"), "OPENCODE_FAILED", "The folder is locked.");
  expect(await hub.user("team_status")).toMatchObject({
    attentionItems: [
      { suggestedAction: "cleanup", advice: expect.stringContaining("`team-relay cleanup run-1`") },
    ],
    recommendedActions: [],
  });
  hub.results["workspace.remove"] = { worktrees: 1, keptBranch: "team/fix" };
  expect((await hub.user("team_cleanup")).note).toContain("team/fix");
});

test("a model can remove worktrees, and only a user can drop the work that they held", async () => {
  const hub = await startImplementing();
  const refused = () =>
    expectRefusal(hub.manager("team_cleanup", { force: true }), "NEEDS_PERSON", "cleanup run-1 --force");
  await refused();
  expect((await hub.manager("team_status")).status).toBe("in_progress");
  await hub.manager("team_intervene", { action: "cancel" });
  await refused();

  hub.results["workspace.remove"] = { worktrees: 1, takeCommand: "git take-change" };
  expect((await hub.manager("team_cleanup")).note).toContain("To take it: git take-change\n");
  await refused();
  hub.results["workspace.remove"] = { worktrees: 0 };
  expect((await hub.user("team_cleanup", { force: true })).note).toBeUndefined();
});

test("with OpenCode closed, the removal is promised for later", async () => {
  const hub = await startImplementing();
  await hub.user("team_intervene", { action: "cancel" });
  await hub.report({ type: "host.leaving" });
  expect((await hub.user("team_cleanup")).note).toContain("once OpenCode is open in /project");
});

test("one worker is cleaned up when it is idle, by force, or once the run is over", async () => {
  const hub = await startImplementing();
  const clean = async (targetAlias, force) =>
    (await hub.user("team_cleanup", { targetAlias, force })).cleaned;
  expect(await clean("planner")).toEqual(["planner"]);
  await expectRefusal(clean("implementer"), "CONFLICT", "has an assignment");
  expect(await clean("implementer", true)).toEqual(["implementer"]);
  await hub.user("team_intervene", { action: "cancel" });
  expect(await clean("Reviewer")).toEqual(["reviewer"]);
});

test("a run that is clean already needs no OpenCode to be cleaned up again", async () => {
  const hub = await startImplementing();
  await hub.user("team_cleanup", { force: true });
  await hub.report({ type: "host.leaving" });
  const { cleaned, note } = await hub.user("team_cleanup");
  expect([cleaned, note]).toEqual([["planner", "implementer", "reviewer"], undefined]);
});

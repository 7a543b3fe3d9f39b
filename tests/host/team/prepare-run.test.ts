import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareRun } from "../../../src/host/team/prepare-run.ts";
import { createWorkspaces } from "../../../src/host/workspace/workspaces.ts";
import { folders } from "../../client/settings/folders.ts";

test("a run that is to work in place and to land on a branch is refused", async () => {
  const { env, project } = folders({
    "app/.opencode/team-relay.json": { isolation: "none", land: "branch" },
  });
  await expect(
    prepareRun(
      { env, project, workspaces: { isUntracked: async () => true } },
      { task: "Fix it.", sessionRules: [] },
    ),
  ).rejects.toMatchObject({
    code: "INVALID_SETTINGS",
    message: expect.stringMatching(/"land": "branch".*"isolation": "none"/),
  });
});

test("only a settings file that a repository does not track counts as the user's own", async () => {
  const { env, project } = folders({ "app/settings.json": {} });
  const isUntracked = () =>
    createWorkspaces({ env: { ...process.env, ...env } }).isUntracked(join(project, "settings.json"));
  const git = (...args) =>
    execFileSync("git", args, { cwd: project, env: { ...process.env, ...env }, stdio: "pipe" });
  rmSync(join(project, ".git"), { recursive: true, force: true });

  const outsideGit = await isUntracked();
  git("init");
  const untracked = await isUntracked();
  git("add", "settings.json");

  expect([outsideGit, untracked, await isUntracked()]).toEqual([false, true, false]);
});

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runPaths } from "../../../src/host/workspace/record.ts";
import { contents, lines, read, sandbox, write } from "./sandbox.ts";

test("after a landing nothing of the run is left, and a worktree of the user's that is away stays listed", async () => {
  const box = sandbox();
  box.git("worktree", "add", "-q", "--detach", join(box.top, "unplugged"));
  write(box.top, { unplugged: null });
  const run = await box.start();
  await run.step({ b: "1" });
  await run.runChecks();
  write((await box.workspaces.workerDirectories(run.workspace))[0], { "reviewer's scratch": "" });
  await run.land();

  expect(await run.remove({ landed: true })).toEqual({ worktrees: 1 });
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 0 });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(readdirSync(join(box.root, ".git/worktrees"))).toEqual(["unplugged"]);
  expect(readdirSync(box.home.worktrees)).toEqual([]);
  expect(existsSync(runPaths(box.home, "run_1").repository)).toBe(false);
});

test("merged and unmerged work can be taken until it is removed by force", async () => {
  const box = sandbox();
  const before = box.gitFolder();
  const run = await box.start();
  write(await run.worktree(2), { two: "2", "a.txt": "second\n" });
  await run.step({ merged: "0" });
  write(await run.worktree(1), { one: "1", "a.txt": "first\n" });
  const { takeCommand } = run.workspace;

  box.sh(takeCommand, box.top);
  expect(contents(box.root)).toEqual({ "a.txt": lines(), merged: "0" });

  expect(await run.remove()).toEqual({ worktrees: 2, takeCommand });
  expect(await run.remove()).toEqual({ worktrees: 0, takeCommand });
  box.sh(takeCommand);
  expect(contents(box.root)).toEqual({
    "a.txt": expect.stringMatching(/second\n={7}\nfirst/),
    merged: "0",
    one: "1",
    two: "2",
  });
  expect(box.gitFolder()).toEqual(before);

  expect(await run.remove({ force: true })).toEqual({ worktrees: 0 });
  expect(existsSync(runPaths(box.home, "run_1").repository)).toBe(false);
});

test("a run with no work leaves nothing, and its command takes nothing", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.worktree();
  expect(box.sh(run.workspace.takeCommand).toString()).toBe("The run has merged no change.\n");
  expect(await run.remove()).toEqual({ worktrees: 1 });
  expect(existsSync(runPaths(box.home, "run_1").repository)).toBe(false);
});

test("force deletes a handed-over branch, unless the user has it checked out or has committed on it", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.step({ b: "1" });
  const { branch } = await run.land("branch");
  box.git("switch", "-q", branch);
  expect((await run.remove({ force: true })).keptBranch).toBe(branch);
  box.git("commit", "-qm", "Mine", "--allow-empty");
  box.git("switch", "-q", "main");
  expect((await run.remove({ force: true })).keptBranch).toBe(branch);
  box.git("branch", "--force", branch, `${branch}^`);
  write(box.root, { ".git/packed-refs.lock": "held" });
  await expect(run.remove({ force: true })).rejects.toThrow("packed-refs.lock");
  write(box.root, { ".git/packed-refs.lock": null });
  expect(await run.remove({ force: true })).toEqual({ worktrees: 0 });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});

test("where the run's repository was deleted, only force removes the worktrees", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.worktree();
  write(box.home.runs, { run_1: null });
  await expect(run.remove()).rejects.toThrow("team-relay cleanup run_1 --force");
  await run.remove({ force: true });
  expect(readdirSync(box.home.worktrees)).toEqual([]);
});

test("worktrees go even when the project has been deleted", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.worktree();
  write(box.top, { "my project": null });
  expect(await run.remove()).toEqual({ worktrees: 1 });
});

test.each([
  ["in a worktree", "worktree", true],
  ["in place", "none", true],
  ["outside git", "none", false],
])(
  "after a removal by force, a run %s opens on the user's tree as it is now",
  async (_, isolation, repository) => {
    const box = sandbox({ "a.txt": "broken\n" }, { repository });
    const first = await box.start({ isolation });
    await first.worktree();
    await first.runChecks();
    write(box.root, { "a.txt": "fixed\n" });
    await first.remove({ force: true });
    await first.remove({ force: true });

    const second = await box.start({ isolation });
    expect(read(await second.worktree(), "a.txt")).toBe("fixed\n");
    expect(await second.merge()).toEqual({ status: "unchanged" });
    expect((await second.runChecks()).changes.fileCount).toBe(0);
    expect((await box.start({ isolation })).workspace).toEqual(second.workspace);
  },
);

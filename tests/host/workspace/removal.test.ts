import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { read, sandbox, write } from "./sandbox.ts";

test("after a landing nothing of the run is left, and a worktree of the user's that is away stays listed", async () => {
  const box = sandbox();
  box.git("worktree", "add", "-q", "--detach", join(box.top, "unplugged"));
  write(box.top, { unplugged: null });
  const run = await box.start();
  await run.step({ b: "1" });
  await run.inspect();
  write((await box.workspaces.laneDirectories(run.workspace))[0], { "reviewer's scratch": "" });
  await run.land();

  expect(await run.remove({ landed: true })).toEqual({ worktrees: 1 });
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 0 });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(readdirSync(join(box.root, ".git/worktrees"))).toEqual(["unplugged"]);
  expect(readdirSync(box.home.worktrees)).toEqual([]);
});

test("merged and unmerged work is on the kept branch until it is removed by force", async () => {
  const box = sandbox();
  const run = await box.start();
  write(await run.lane(2), { two: "2", "a.txt": "second lane\n" });
  await run.step({ merged: "0" });
  write(await run.lane(1), { one: "1", "a.txt": "first lane\n" });

  const { keptBranch } = await run.remove();
  expect(box.git("ls-tree", "--name-only", keptBranch)).toBe("a.txt\nmerged\none\ntwo");
  expect(box.git("show", `${keptBranch}:a.txt`)).toMatch(/second lane\n={7}\nfirst lane/);
  expect(box.git("ls-tree", "--name-only", run.workspace.branch)).toBe("a.txt\nmerged");
  expect(await run.remove()).toEqual({ worktrees: 0, keptBranch });

  expect(await run.remove({ force: true })).toEqual({ worktrees: 0 });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});

test("a branch with no work goes, unless the user has it checked out", async () => {
  const box = sandbox();
  const run = await box.start();
  box.git("switch", "-q", run.workspace.branch);
  expect((await run.remove()).keptBranch).toBe(run.workspace.branch);
  box.git("switch", "-q", "main");
  expect(await run.remove()).toEqual({ worktrees: 0 });
});

test("worktrees go even when the project has been deleted", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.lane();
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
    await first.lane();
    await first.inspect();
    write(box.root, { "a.txt": "mended\n" });
    await first.remove({ force: true });
    await first.remove({ force: true });

    const second = await box.start({ isolation });
    expect(read(await second.lane(), "a.txt")).toBe("mended\n");
    expect(await second.merge()).toEqual({ status: "unchanged" });
    expect((await second.inspect()).changes.fileCount).toBe(0);
    expect((await box.start({ isolation })).workspace).toEqual(second.workspace);
  },
);

import { chmodSync, existsSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { homeAt } from "../../../src/contract/home.ts";
import { createWorkspaces } from "../../../src/host/workspace/workspaces.ts";
import { contents, lines, read, sandbox, write } from "./sandbox.ts";

test("the base holds staged, unstaged, untracked and hidden edits, and nothing ignored", async () => {
  const box = sandbox({ ".gitignore": "*.log", a: "0", b: "0", assumed: "0", skipped: "0", gone: "0" });
  write(box.root, { a: "staged" });
  box.git("add", "a");
  box.git("update-index", "--assume-unchanged", "assumed");
  box.git("update-index", "--skip-worktree", "skipped");
  write(box.root, {
    b: "1",
    assumed: "1",
    skipped: "1",
    gone: null,
    new: "1",
    "x.log": "1",
    "clone/file": "1",
  });
  box.git("init", "-q", "clone");
  writeFileSync(Buffer.concat([Buffer.from(`${box.root}/latin`), Buffer.from([0xe9])]), "1");

  const worktree = await (await box.start()).worktree();

  expect(box.sh("cat latin* && rm latin*", worktree).toString()).toBe("1");
  expect(contents(worktree)).toEqual({
    ".gitignore": "*.log",
    a: "staged",
    b: "1",
    assumed: "1",
    skipped: "1",
    new: "1",
    "clone/file": "1",
  });
});

test("opening again gives the first snapshot, whatever the user has done since", async () => {
  const box = sandbox();
  const first = await box.start();
  write(box.root, { later: "1" });
  expect((await box.start()).workspace).toEqual(first.workspace);
  expect(first.workspace.base).toBe(box.git("rev-parse", "HEAD"));
});

test.each([
  ["--force $(touch x) ../../HEAD.lock @{1}", /^team\/force-touch-x-head-lock-1-[0-9a-f]{8}$/],
  ["修复测试", /^team\/run-[0-9a-f]{8}$/],
  ["Café ".repeat(99), /^team\/(cafe-){8}[0-9a-f]{8}$/],
])("a task's name becomes a plain branch name (%#)", async (name, branch) => {
  expect((await sandbox().start({ name })).workspace.branch).toMatch(branch);
});

test("a branch of the user's named team is no obstacle", async () => {
  const box = sandbox();
  box.git("branch", "team");
  expect((await box.start()).workspace.branch).toMatch(/^team-task-/);
});

test("a run id that is a path, a missing folder and a missing git are refused with the cause", async () => {
  const box = sandbox();
  await expect(box.start({ runId: "../x" })).rejects.toThrow("not a run id");
  await expect(box.start({ project: join(box.top, "nowhere") })).rejects.toThrow("not a folder");
  const gitless = createWorkspaces({ home: box.home, env: { PATH: box.top } });
  await expect(box.start({}, gitless)).rejects.toThrow("git is on the PATH");
  expect(existsSync(box.home.runs)).toBe(false);
});

test("in place, the tree is saved under a recovery ref, and each merge names what changed since the last", async () => {
  const box = sandbox();
  write(box.root, { draft: "mine" });
  const before = box.gitState();
  const run = await box.start({ isolation: "none" });
  expect(await run.worktree(1, { setup: ["false"] })).toBe(box.root);

  write(box.root, { draft: "theirs" });
  expect(await run.merge(1, "first")).toEqual({ status: "merged", files: ["draft"] });
  expect(await run.merge()).toEqual({ status: "unchanged" });
  expect(await run.merge(1, "first")).toEqual({ status: "merged", files: ["draft"] });
  expect(await run.land()).toEqual({ status: "applied" });
  expect(await box.workspaces.workerDirectories(run.workspace)).toEqual([]);
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 0 });

  expect(box.git("show", `${run.workspace.recoveryRef}:draft`)).toBe("mine");
  expect(box.gitState()).toEqual(before);
  await run.remove({ force: true });
  expect(box.git("for-each-ref", "refs/team-relay")).toBe("");
});

test.each(["worktree", "none"])(
  "outside git a run with isolation %s sees changes, skips dependencies and its own home, and adds no repository",
  async (isolation) => {
    const box = sandbox({ a: "0", "node_modules/x/index.js": "0" }, { repository: false });
    const host = createWorkspaces({ home: homeAt(join(box.root, "relay")), env: box.env });
    expect(await host.locate(box.root, isolation)).toEqual({ root: box.root });
    const run = await box.start({ isolation }, host);
    expect(run.workspace.recoveryRef).toBeUndefined();

    expect(await run.step({ a: "1", "node_modules/x/index.js": "1" })).toEqual({
      status: "merged",
      files: ["a"],
    });
    expect((await run.runChecks()).changes.fileCount).toBe(1);
    await run.land();
    expect([read(box.root, "a"), read(box.root, ".git")]).toEqual(["1", undefined]);
  },
);

test("a folder outside git that is too large to copy is refused, unless the user asks to work in place", async () => {
  const box = sandbox({ video: "" }, { repository: false });
  truncateSync(join(box.root, "video"), 2 ** 30 + 1);
  await expect(box.workspaces.locate(box.root, "worktree")).rejects.toThrow(
    /more than 50000 files or 1 GB.*git init/,
  );
  await expect(box.start()).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  expect(await box.workspaces.locate(box.root, "none")).toEqual({ root: box.root });
});

test.each([
  [
    "belongs to somebody else",
    { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" },
    "true",
    /dubious ownership.*safe\.directory/s,
  ],
  ["has a broken config", {}, "echo [ >> .git/config", /bad config line/],
  [
    "has lost its git folder",
    {},
    "rm -rf .git; echo gitdir: /nowhere > .git",
    /not a git repository: \/nowhere/,
  ],
])("a repository that %s is refused with git's reason", async (_, variables, damage, reason) => {
  const box = sandbox();
  box.sh(damage);
  const host = createWorkspaces({ home: box.home, env: { ...box.env, ...variables } });
  for (const isolation of ["worktree", "none"]) {
    await expect(host.locate(box.root, isolation)).rejects.toThrow(reason);
    await expect(box.start({ isolation }, host)).rejects.toThrow(reason);
  }
});

test("a git that is too old to merge worktrees is refused, and the run does not work in place instead", async () => {
  const box = sandbox();
  write(box.top, {
    "bin/git": `#!/bin/sh\nPATH=\${PATH#*:}\ncase "$*" in *" version") echo git version 2.34.1;; *) exec git "$@";; esac`,
  });
  chmodSync(join(box.top, "bin/git"), 0o755);
  const host = createWorkspaces({
    home: box.home,
    env: { ...box.env, PATH: `${box.top}/bin:${box.env.PATH}` },
  });
  await expect(box.start({}, host)).rejects.toThrow(/git 2\.38 or newer.*2\.34\.1/);
});

test("in place, edits inside a submodule are seen", async () => {
  const box = sandbox();
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", sandbox().root, "library");
  box.commit();
  const run = await box.start({ isolation: "none" });
  expect(await run.step({ "library/a.txt": "1" })).toEqual({ status: "merged", files: ["library/a.txt"] });
  expect(box.git("show", `${run.workspace.recoveryRef}:library/a.txt`)).toBe(lines().trimEnd());
});

test("the planner has the snapshot and OpenCode's config in a directory of its own", async () => {
  const box = sandbox({ "app/a": "0" });
  write(box.root, { "app/draft": "mine", "app/opencode.json": "{}" });
  const { workspace } = await box.start({ project: join(box.root, "app") });
  expect(workspace.plannerDirectory.startsWith(box.home.worktrees)).toBe(true);
  expect(contents(workspace.plannerDirectory)).toEqual({ a: "0", draft: "mine", "opencode.json": "{}" });
});

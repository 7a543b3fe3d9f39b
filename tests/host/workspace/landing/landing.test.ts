import { chmodSync, linkSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorkspaces } from "../../../../src/host/workspace/workspaces.ts";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

test.each(["accepted", "canceled"])(
  "the user's bytes, index, stash and HEAD survive a run that is %s",
  async (end) => {
    const box = sandbox({ "a.txt": lines(), b: "0" });
    write(box.root, { b: "stashed" });
    box.git("stash");
    write(box.root, { "a.txt": lines({ 0: "staged" }) });
    box.git("add", "a.txt");
    const mine = { 0: "staged", 3: "unstaged" };
    write(box.root, { "a.txt": lines(mine), untracked: "mine" });
    const before = box.gitState();

    const run = await box.start();
    await run.step({ "a.txt": lines({ ...mine, 7: "team" }) });
    write(box.root, { "a.txt": lines({ ...mine, 11: "meanwhile" }), b: "meanwhile" });
    const landed = end === "accepted";
    if (landed) expect(await run.land()).toEqual({ status: "applied", unchecked: ["a.txt", "b"] });
    await run.remove({ landed });

    const text = lines({ ...mine, 11: "meanwhile", ...(landed && { 7: "team" }) });
    expect(contents(box.root)).toEqual({ "a.txt": text, b: "meanwhile", untracked: "mine" });
    expect(box.gitState()).toEqual(before);
  },
);

test("every kind of file and name lands, once", async () => {
  const box = sandbox({
    "old/gone": "0",
    moved: lines(),
    script: "0",
    secret: "0",
    file: "f",
    "folder/x": "x",
  });
  chmodSync(join(box.root, "secret"), 0o600);
  const run = await box.start();
  const worktree = await run.worktree();
  write(worktree, { old: null, moved: null, file: null, folder: null });
  write(worktree, {
    "-rf": lines(),
    "中文 名/a b": "1",
    ":(top)*'\"\n": "1",
    image: Buffer.from([0, 255, 13, 10]),
  });
  write(worktree, { secret: "1", "file/inside": "now a folder", folder: "now a file" });
  chmodSync(join(worktree, "script"), 0o755);
  symlinkSync("nowhere", join(worktree, "link"));
  const result = contents(worktree);
  await run.merge();

  expect(await run.land()).toEqual({ status: "applied" });
  expect(contents(box.root)).toEqual(result);
  expect(read(box.root, "old")).toBeUndefined();
  expect(statSync(join(box.root, "secret")).mode & 0o777).toBe(0o600);

  write(box.root, { secret: "0" });
  expect(await run.land()).toEqual({ status: "applied" });
  expect(read(box.root, "secret")).toBe("0");
});

test.each([
  ["false", "\r\n"],
  ["true", "\r\n"],
  ["true", "\n"],
  ["input", "\r\n"],
])("with autocrlf=%s a file keeps its line ending %j", async (autocrlf, ending) => {
  const text = (changes) => lines(changes).replaceAll("\n", ending);
  const box = sandbox({ a: "" });
  write(box.top, { ".gitconfig": `[core]\nautocrlf=${autocrlf}\nsafecrlf=true\n` });
  write(box.root, { a: text({}) });
  const run = await box.start();
  const worktree = await run.worktree();
  expect(await run.merge()).toEqual({ status: "unchanged" });
  write(worktree, { a: read(worktree, "a").replace("line 0", "team") });
  await run.merge();
  write(box.root, { a: text({ 9: "mine" }) });
  await run.land();
  expect(read(box.root, "a")).toBe(text({ 0: "team", 9: "mine" }));
});

test("a step that changes line endings on purpose has its way", async () => {
  const box = sandbox({ toLf: "a\r\n", toCrlf: "a\n" });
  const run = await box.start();
  await run.step({ toLf: "a\n", toCrlf: "a\r\n" });
  await run.land();
  expect(contents(box.root)).toEqual({ toLf: "a\n", toCrlf: "a\r\n" });
});

test("a rename that only changes case is a collision where both names are one file", async () => {
  const box = sandbox({ readme: lines() });
  const run = await box.start();
  await run.step({ readme: null, README: lines() });
  linkSync(join(box.root, "readme"), join(box.root, "README"));
  expect(await run.land()).toMatchObject({ status: "collided", files: ["readme"] });
});

test("a run lands from a subfolder of a linked worktree on a detached HEAD", async () => {
  const box = sandbox({ "packages/app/a": "0" });
  const linked = join(box.top, "linked");
  box.git("worktree", "add", "-q", "--detach", linked);
  const project = join(linked, "packages/app");
  expect(await box.workspaces.locate(project, "worktree")).toEqual({ root: linked });
  const run = await box.start({ project });
  expect(await run.step({ a: "1" })).toEqual({ status: "merged", files: ["packages/app/a"] });
  expect(await box.workspaces.workerDirectories(run.workspace)).toEqual([
    await run.worktree(),
    run.workspace.plannerDirectory,
  ]);
  await run.land();
  expect([read(project, "a"), read(box.root, "packages/app/a")]).toEqual(["1", "0"]);
});

test("hooks, signing, a missing identity and git's variables in the environment change nothing", async () => {
  const box = sandbox();
  const other = sandbox({ other: "0" });
  const hooks = ["pre-commit", "post-checkout", "post-merge", "reference-transaction", "post-index-change"];
  for (const hook of hooks) {
    write(box.root, { [`.git/hooks/${hook}`]: `#!/bin/sh\necho ${hook} >> "$HOME/hooks-run"; exit 1` });
    chmodSync(join(box.root, ".git/hooks", hook), 0o755);
  }
  write(box.top, {
    ".gitconfig": "[commit]\ngpgSign=true\n[gpg]\nprogram=false\n[user]\nuseConfigOnly=true\n",
  });
  const before = other.gitState();
  const GIT_DIR = join(other.root, ".git");
  const env = { ...box.env, GIT_DIR, GIT_INDEX_FILE: join(GIT_DIR, "index"), GIT_WORK_TREE: other.root };

  const run = await box.start({}, createWorkspaces({ home: box.home, env }));
  await run.step({ "a.txt": "1" });
  expect((await run.runChecks("git ls-files")).checks[0].output).toBe("a.txt\n");
  await run.land();
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 1 });

  expect(contents(box.root)).toEqual({ "a.txt": "1" });
  expect(read(box.top, "hooks-run")).toBeUndefined();
  expect(other.gitState()).toEqual(before);
});

test("runs of the same name share a repository, and land in one file at the same time", async () => {
  const box = sandbox();
  const runs = await Promise.all([0, 5, 10].map((line) => box.start({ runId: `run_${line}` })));
  await Promise.all(runs.map((run, n) => run.step({ "a.txt": lines({ [n * 5]: "team" }) })));
  expect(await Promise.all(runs.map((run) => run.land()))).toMatchObject(
    Array(3).fill({ status: "applied" }),
  );
  expect(read(box.root, "a.txt")).toBe(lines({ 0: "team", 5: "team", 10: "team" }));
});

test("a collision leaves the tree untouched, and its command brings the change in with markers", async () => {
  const box = sandbox({ "it's a": lines(), "sub/b": "0" });
  write(box.root, { draft: "mine" });
  const run = await box.start({ project: join(box.root, "sub") });
  await run.step({ "../it's a": lines({ 5: "team" }) });
  await run.step({ b: "team", "../draft": "mine, improved" });
  write(box.root, { "it's a": lines({ 5: "mine" }) });
  const before = [contents(box.root), box.gitState()];

  const landing = await run.land();
  expect(landing).toMatchObject({ status: "collided", files: ["it's a"] });
  expect([contents(box.root), box.gitState()]).toEqual(before);

  await run.remove();
  expect(() => box.sh(landing.command, join(box.root, "sub"))).toThrow("conflicts with");
  expect(contents(box.root)).toEqual({
    "it's a": expect.stringMatching(/mine\n={7}\nteam/),
    "sub/b": "team",
    draft: "mine, improved",
  });
});

test("an ignored file, a full folder and a link in the way are collisions", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.step({ local: "team", out: "team", "docs/page": "team", harmless: "team" });
  write(box.top, { "elsewhere/page": "mine" });
  write(box.root, { ".gitignore": "local\nout/\n", local: "mine", "out/x": "mine" });
  symlinkSync(join(box.top, "elsewhere"), join(box.root, "docs"));
  const before = contents(box.root);

  expect(await run.land()).toMatchObject({ status: "collided", files: ["docs", "out", "local"] });
  expect(contents(box.root)).toEqual(before);
  expect(read(box.top, "elsewhere/page")).toBe("mine");

  expect(() => box.sh(run.workspace.takeCommand)).toThrow("conflicts with");
  expect(read(box.root, "local")).toMatch(/mine\n={7}\nteam/);
  expect(Object.values(contents(box.root))).toContain(before.docs);
  expect(contents(box.root)).toMatchObject({ "out/x": "mine", harmless: "team" });
  expect(read(box.top, "elsewhere/page")).toBe("mine");
});

test.each([
  ["a clean tree", {}, /^git merge team\//],
  ["uncommitted work", { "a.txt": lines({ 0: "mine" }), draft: "mine" }, /^git merge --autostash team\//],
])("landing on the branch gives a command that works on %s", async (_, mine, command) => {
  const box = sandbox();
  write(box.root, mine);
  const before = contents(box.root);
  const run = await box.start();
  const edit = { "a.txt": before["a.txt"].replace("line 9", "team") };
  await run.step(edit);

  const landing = await run.land("branch");
  expect(landing).toMatchObject({ status: "on_branch", command: expect.stringMatching(command) });
  expect(contents(box.root)).toEqual(before);
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 1, keptBranch: landing.branch });
  box.sh(landing.command);
  expect(contents(box.root)).toEqual({ ...before, ...edit });
});

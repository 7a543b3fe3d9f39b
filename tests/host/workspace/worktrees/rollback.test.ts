import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

/** The user is one commit ahead of `origin/main`, and has an edit, a deletion and an untracked file. */
async function dirtyRun() {
  const box = sandbox({ readme: lines(), code: "bug", gone: "0" });
  box.git("update-ref", "refs/remotes/origin/main", "HEAD");
  write(box.root, { readme: lines({ 3: "committed" }) });
  box.commit();
  box.git("branch", "master");
  write(box.root, { readme: lines({ 3: "mine" }), key: "secret", gone: null });
  const run = await box.start();
  return { box, run, mine: contents(box.root), worktree: await run.worktree() };
}

test.each([
  "git checkout -b bigint master",
  "git checkout main",
  "git reset --hard origin/main",
  "git reset --hard HEAD~1",
  "git reset HEAD~1; git stash -u",
  "git revert --no-edit HEAD",
  "git checkout HEAD~1 -- .",
  "git restore --source=origin/main .",
])("the user's uncommitted work outlives a worker's `%s`", async (command) => {
  const { box, run, mine, worktree } = await dirtyRun();
  box.sh(`${command}; printf fixed > code`, worktree);
  if ((await run.merge()).status === "restored") await run.merge();
  await run.land();
  expect(contents(box.root)).toEqual({ ...mine, code: "fixed" });
});

test("an edit to a file that was rolled back is kept beside the user's, also by a cleanup", async () => {
  const { box, run, mine, worktree } = await dirtyRun();
  box.sh("git restore --source=master .; echo team >> readme", worktree);
  box.sh((await run.remove()).takeCommand);
  expect(contents(box.root)).toEqual({ ...mine, readme: `${mine.readme}team\n` });
});

test("uncommitted work goes only when the worker removes it again, and the user's bytes are saved", async () => {
  const { box, run, mine, worktree } = await dirtyRun();
  write(worktree, { key: null, readme: lines({ 3: "mine", 9: "team" }) });
  expect(await run.merge()).toEqual({ status: "restored", files: ["key"], conflicts: [] });
  write(worktree, { key: null });
  expect((await run.merge()).status).toBe("merged");

  const { deleted } = await run.land();
  await run.remove({ landed: true });
  expect([deleted.files, read(box.root, "key")]).toEqual([["key"], undefined]);
  expect(contents(deleted.savedIn)).toEqual({ key: mine.key, readme: mine.readme });
});

test("a worktree is on a branch with the name of the user's, at each step", async () => {
  const { box, run, worktree } = await dirtyRun();
  box.sh("git switch -qc other; echo 1 > code", worktree);
  await run.merge();
  expect(box.sh("git symbolic-ref HEAD; git status --porcelain", worktree).toString()).toBe(
    "refs/heads/main\n",
  );
});

test("an untracked file is not replaced by what another branch has under its name", async () => {
  const box = sandbox();
  box.sh("git switch -qc other; echo old > key; git add key; git commit -qm Key; git switch -q main");
  write(box.root, { key: "mine" });
  const run = await box.start();
  const worktree = await run.worktree();
  box.sh("git restore --source=other .", worktree);
  expect(await run.merge()).toMatchObject({ status: "restored", files: ["key"] });
  expect(read(worktree, "key")).toBe("mine");
});

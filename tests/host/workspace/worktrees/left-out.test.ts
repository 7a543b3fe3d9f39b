import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordEdits } from "../../../../src/host/workspace/worktrees/edited-files.ts";
import { contents, sandbox, write } from "../sandbox.ts";

test("what a worker added to git lands unless it is the user's own, and its other edits are named", async () => {
  const box = sandbox({ ".gitignore": "*.log\nAGENTS.md\n.env\n" });
  write(box.root, { "opencode.json": "{}", "AGENTS.md": "old", ".opencode/agent/same.md": "old" });
  const run = await box.start();
  const setup = ["echo 1 > lock; echo 1 > made; mkdir node_modules; echo 1 > node_modules/x"];
  const worktree = await run.worktree(1, { setup });
  const edited = [".env", "AGENTS.md", "fixtures/added.log", "opencode.json", "other.log"];
  write(worktree, Object.fromEntries(edited.map((path) => [path, "new"])));
  box.sh("git add -f fixtures lock AGENTS.md .env node_modules; git commit -qm Mine", worktree);

  expect(await run.merge()).toEqual({ status: "merged", files: ["fixtures/added.log", "lock"] });
  expect((await run.runChecks()).changes.leftOut).toEqual([
    ".env",
    "AGENTS.md",
    "opencode.json",
    "other.log",
  ]);
});

test("of what setup made, `git add --all` brings only lock files and those that the worker edited", async () => {
  const box = sandbox();
  const run = await box.start();
  const worktree = await run.worktree(1, { setup: ["touch package-lock.json edited junk"] });
  box.sh("echo 1 > edited; git add --all", worktree);
  expect(await run.merge()).toEqual({ status: "merged", files: ["edited", "package-lock.json"] });
});

test("edits in an ignored folder or an empty submodule are named and outlive the worktree, and a tool's output is not", async () => {
  const box = sandbox({ ".gitignore": "data/\ndist/\nnode_modules/\n", ".gitmodules": "" });
  box.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  box.git("commit", "-qm", "Add a submodule");
  mkdirSync(join(box.root, "lib"));
  const run = await box.start();
  const worktree = await run.worktree(1, {
    setup: ["mkdir -p node_modules/p; touch node_modules/p/index.js"],
  });
  const edits = { "data/seed/users.json": "[]", "lib/fix.c": "fix", "node_modules/p/index.js": "patched" };
  await recordEdits(box.home, "run_1", [join(worktree, "node_modules/p/index.js")]);
  write(worktree, { ...edits, "dist/bundle.js": "", "node_modules/p/.cache": "", "a.txt": "lands" });

  expect(await run.merge()).toEqual({ status: "merged", files: ["a.txt"] });
  expect((await run.runChecks()).changes.leftOut).toEqual(Object.keys(edits));
  await run.land();
  const { leftOut } = await run.remove({ landed: true });
  expect(contents(join(leftOut, "worktree-1"))).toEqual(edits);

  await run.remove({ force: true });
  expect(existsSync(leftOut)).toBe(false);
});

test("a stopped worker's ignored files and stash outlive its worktree", async () => {
  const box = sandbox({ ".gitignore": "*.local\n", "a.txt": "old\n" });
  const run = await box.start();
  const worktree = await run.worktree();
  write(worktree, {
    "a.txt": "new\n",
    "b.txt": "added\n",
    "notes.local": "mine",
    "big.local": "x".repeat(2 ** 21),
  });
  box.sh("git stash --include-untracked", worktree);

  const { leftOut } = await run.remove();

  expect(contents(join(leftOut, "worktree-1"))).toEqual({ "notes.local": "mine" });
  box.git("apply", join(leftOut, "worktree-1.stash.patch"));
  expect(contents(box.root)).toMatchObject({ "a.txt": "new\n", "b.txt": "added\n" });
});

import { expect, test } from "vitest";
import { sandbox, write } from "./sandbox.ts";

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

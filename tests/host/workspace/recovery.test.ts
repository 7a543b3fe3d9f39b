import { chmodSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runPaths } from "../../../src/host/workspace/record.ts";
import { createWorkspaces } from "../../../src/host/workspace/workspaces.ts";
import { contents, isAlive, lines, pidIn, read, sandbox, timeoutMs, untilEnded, write } from "./sandbox.ts";

/** Repeats a call with a git that does its work and then dies: at the first write, the second, and so on. */
async function cutAfterEveryWrite(box, call) {
  write(box.top, {
    "bin/git": `#!/bin/sh
PATH=\${PATH#*:}
case " $* " in *" update-ref "*|*" init "*|*" unpack-objects "*|*" symbolic-ref "*|*" read-tree "*|*" branch "*) ;; *) exec git "$@";; esac
git "$@" || exit
read -r left < "$HOME/fuse"
echo $((left - 1)) > "$HOME/fuse"
[ "$left" != 1 ] || kill -9 $$`,
  });
  chmodSync(join(box.top, "bin/git"), 0o755);
  const host = createWorkspaces({
    home: box.home,
    env: { ...box.env, PATH: `${box.top}/bin:${box.env.PATH}` },
  });
  for (let fuse = 1; ; fuse += 1) {
    write(box.top, { fuse: `${fuse}\n` });
    try {
      const answer = await call(host);
      expect(fuse).toBeGreaterThan(1);
      return answer;
    } catch (error) {
      if (!error.message.includes("SIGKILL")) throw error;
    }
  }
}

test("a run whose every call is cut short again and again ends as if none had been", async () => {
  const box = sandbox();
  const cut = (method, request) => cutAfterEveryWrite(box, (host) => host[method](request));
  const workspace = await cut("open", {
    runId: "run_1",
    project: box.root,
    name: "Task",
    isolation: "worktree",
  });
  const run = await box.start();
  const { directory } = await cut("openWorktree", { workspace, lane: 2, setup: [], carry: [], timeoutMs });
  const merge = (key) => cut("merge", { workspace, lane: 2, key, message: key });

  write(directory, { "a.txt": lines({ 5: "two" }), second: "2" });
  await run.step({ "a.txt": lines({ 5: "one" }) });
  expect(await merge("Conflict")).toEqual({ status: "conflict", files: ["a.txt"] });
  expect(read(directory, "a.txt").match(/<{7}/g)).toHaveLength(1);

  write(directory, { "a.txt": lines({ 5: "both" }) });
  await run.step({ first: "1" });
  expect(await merge("Resolved")).toEqual({ status: "merged", files: ["a.txt", "second"] });
  expect(run.git("log", "--format=%s", `${workspace.base}..${workspace.branch}`)).toBe(
    "Resolved\nStep\nStep",
  );

  expect(await cut("land", { workspace, mode: "apply" })).toEqual({ status: "applied" });
  expect((await cut("remove", { workspace, landed: true, force: false })).keptBranch).toBeUndefined();
  expect(contents(box.root)).toEqual({ "a.txt": lines({ 5: "both" }), first: "1", second: "2" });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(readdirSync(box.home.worktrees)).toEqual([]);
});

test("a hand-over that is cut short again and again makes one branch", async () => {
  const box = sandbox();
  write(box.root, { draft: "mine" });
  const run = await box.start();
  await run.step({ b: "1" });

  const landing = await cutAfterEveryWrite(box, (host) =>
    host.land({ workspace: run.workspace, mode: "branch", message: "The change" }),
  );

  expect(await run.land("branch")).toEqual(landing);
  expect(box.git("for-each-ref", "--format=%(refname:short)")).toBe(`main\n${run.workspace.branch}`);
  expect(box.git("diff", "--name-only", "main", landing.branch)).toBe("b");
});

test("the run's stale locks and a half-made worktree are cleared, and the user's lock is left alone", async () => {
  const box = sandbox();
  const run = await box.start();
  const worktree = await run.worktree();
  const { repository } = runPaths(box.home, "run_1");
  write(repository, { "lane-1.index.lock": "held", [`refs/heads/${run.workspace.branch}.lock`]: "held" });
  write(box.root, { ".git/index.lock": "held" });
  write(worktree, { b: "1", ".git/index.lock": "held" });
  expect((await run.merge()).status).toBe("merged");
  expect(read(worktree, ".git/index.lock")).toBeUndefined();

  write(worktree.replace(/1$/, "2"), { half: "", ".git/config": "" });
  expect(contents(await run.worktree(2))).toEqual({ "a.txt": lines(), b: "1" });

  expect(await run.land()).toEqual({ status: "applied" });
  expect(read(box.root, ".git/index.lock")).toBe("held");
});

test("a landing whose host is killed half way is completed, with the user's edit to a renamed file", async () => {
  const box = sandbox();
  const run = await box.start();
  const added = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`file ${n}`, `${n}`]));
  await run.step({ ...added, "a.txt": null, "z.txt": lines() });
  write(box.root, { "a.txt": lines({ 0: "mine" }) });

  const watcher = watch(box.root);
  onTestFinished(() => watcher.close());
  const host = box.inAnotherHost("land", { workspace: run.workspace, mode: "apply" });
  await new Promise((resolve) =>
    watcher.on("change", (_, name) => name === "file 0" && resolve(host.kill())),
  );
  expect([read(box.root, "a.txt"), read(box.root, "z.txt")]).toEqual([undefined, undefined]);

  expect(await run.land()).toMatchObject({ status: "applied", deleted: { files: ["a.txt"] } });
  expect(contents(box.root)).toEqual({ ...added, "z.txt": lines({ 0: "mine" }) });
});

test("a setup that a killed host left running is ended before it runs again", async () => {
  const box = sandbox();
  const run = await box.start();
  const setup = ['touch half; sleep 60 & echo $! > "$HOME/pid"; wait'];
  const host = box.inAnotherHost("openWorktree", {
    workspace: run.workspace,
    lane: 1,
    setup,
    carry: [],
    timeoutMs,
  });
  const orphan = await pidIn(box.top, "pid");
  await host.kill();
  expect(isAlive(orphan)).toBe(true);

  expect(Object.keys(contents(await run.worktree(1, { setup: ["touch whole"] })))).toEqual([
    "a.txt",
    "whole",
  ]);
  await untilEnded(orphan);
});

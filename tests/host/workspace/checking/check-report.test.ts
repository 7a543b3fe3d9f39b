import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EnvironmentRecord, writeEnvironmentRecord } from "../../../../src/host/environment/record.ts";
import { createWorkspaces } from "../../../../src/host/workspace/workspaces.ts";
import { contents, lines, read, sandbox, timeoutMs, write } from "../sandbox.ts";

test("every check runs on the merged tree, and what checks or a reviewer add is no part of it", async () => {
  const box = sandbox();
  const run = await box.start();
  write(await run.worktree(2), { b: "merged" });
  await run.merge(2);

  const { tree, checks } = await run.runChecks("cat b; exit 1", "touch report");
  expect(checks).toMatchObject([{ status: "failed", output: "merged" }, { status: "passed" }]);
  expect(tree).toBe(run.git("rev-parse", `${run.workspace.branch}^{tree}`));

  const [worktree] = await box.workspaces.workerDirectories(run.workspace);
  write(worktree, { scratch: "" });
  expect(await run.compare(tree)).toEqual({ tree, changedFiles: [] });
  write(worktree, { "a.txt": null, b: "edited" });
  expect((await run.compare(tree)).changedFiles).toEqual(["a.txt", "b"]);
});

test("where the reviewer stands, `git diff` shows the whole change, and an implementer's shows none of it", async () => {
  const box = sandbox({ kept: "1\n", gone: "2\n" });
  write(box.root, { kept: "the user's own edit\n", edited: "3\n" });
  const run = await box.start();
  await run.step({ edited: "4\n", gone: null, "new file": "5\n" });
  const { tree } = await run.runChecks();
  const [worktree] = await box.workspaces.workerDirectories(run.workspace);
  const diff = (...args) => box.git("-C", worktree, "diff", "--name-status", ...args);

  expect(diff()).toBe("M\tedited\nD\tgone\nA\tnew file");
  expect(diff(run.workspace.base)).toBe(diff());
  expect(await run.compare(tree)).toEqual({ tree, changedFiles: [] });
  await run.worktree(1);
  expect(diff("HEAD")).toBe("");
});

test("without a sandbox, no check runs in the user's own tree", async () => {
  const box = sandbox();
  const { workspace } = await box.start();
  await writeEnvironmentRecord(box.home, workspace.runId, EnvironmentRecord.parse({ sandbox: "off" }));
  expect(await box.workspaces.checkProject({ workspace, checks: ["rm a.txt"], timeoutMs })).toEqual([]);
  expect(read(box.root, "a.txt")).toBe(lines());
});

test("the changes are counted, and the patch applies, whatever the user's diff settings", async () => {
  const box = sandbox({
    "tests/old.js": lines(),
    gone: "0\n",
    verify: "0\n",
    ".gitattributes": "verify diff=x\n",
  });
  write(box.top, {
    ".gitconfig":
      '[diff]\nnoprefix=true\nexternal=false\nrenames=false\n[diff "x"]\ntextconv=false\n[color]\nui=always',
  });
  const run = await box.start();
  await run.step({ "tests/old.js": null, "新 name": lines(), gone: null, verify: "1\n2\n", image: "\0\x01" });

  const { changes } = await run.runChecks("sh ./verify");
  expect(changes.files).toEqual([
    { path: "gone", change: "deleted", added: 0, removed: 1 },
    { path: "image", change: "added", added: 0, removed: 0 },
    { path: "verify", change: "modified", added: 2, removed: 1 },
    { path: "新 name", from: "tests/old.js", change: "renamed", added: 0, removed: 0 },
  ]);
  expect(changes.affectChecks).toEqual(["verify", "新 name"]);
  expect(changes.diff).toContain("--- a/verify\n+++ b/verify\n@@ -1 +1,2 @@\n-0\n+1\n+2\n");

  const result = contents(await run.worktree());
  await run.remove({ force: true });
  box.git("apply", changes.patchFile);
  expect(contents(box.root)).toEqual(result);
});

test("in place the tree is taken after the checks and covers new files, and a long change is only in the file", async () => {
  const box = sandbox();
  const run = await box.start({ isolation: "none" });
  const { tree, changes } = await run.runChecks("for n in $(seq 501); do echo same > file$n; done");
  expect([changes.fileCount, changes.files.length, changes.diff]).toEqual([501, 500, undefined]);
  expect(read("", changes.patchFile)).toContain("+++ b/file501");
  write(box.root, { scratch: "" });
  expect((await run.compare(tree)).changedFiles).toEqual(["scratch"]);
});

test("the checks see nothing that a worker left in its worktree and that would not land", async () => {
  const run = await sandbox({ ".gitignore": "helper\n" }).start();
  await run.step({ caller: "1", helper: "ignored" });
  expect((await run.runChecks("cat caller", "cat helper")).checks).toMatchObject([
    { status: "passed" },
    { status: "failed" },
  ]);
});

test("the check directory is set up again after a change that may outdate what setup made", async () => {
  const run = await sandbox({ source: "old", ".gitignore": "built/\n" }).start();
  const output = async () =>
    (await run.runChecksAfter(["mkdir built && cp source built"], "cat built/source")).checks[0];
  expect(await output()).toMatchObject({ output: "old" });
  await run.step({ source: "new" });
  expect(await output()).toMatchObject({ output: "new" });

  await run.step({ source: null });
  expect(await output()).toMatchObject({
    command: "cat built/source",
    status: "failed",
    output: expect.stringMatching(/^Not run, because the setup command `mkdir built.*No such file/s),
  });
});

test("a setup that only installs runs again only when a manifest has changed", async () => {
  const box = sandbox({ "package.json": "first", ".gitignore": "node_modules/\n" });
  write(box.top, {
    "bin/npm": "#!/bin/sh\nmkdir node_modules; cat package.json code > node_modules/seen; true",
  });
  chmodSync(join(box.top, "bin/npm"), 0o755);
  const env = { ...box.env, PATH: `${box.top}/bin:${box.env.PATH}` };
  const run = await box.start({}, createWorkspaces({ home: box.home, env }));
  const installed = async () =>
    (await run.runChecksAfter(["npm ci"], "cat node_modules/seen")).checks[0].output;
  expect(await installed()).toBe("first");
  await run.step({ code: " code" });
  expect(await installed()).toBe("first");
  await run.step({ "package.json": "second" });
  expect(await installed()).toBe("second code");
});

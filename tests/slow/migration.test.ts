import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { runPaths } from "../../src/host/workspace/record.ts";
import { contents, lines, read, sandbox, write } from "../host/workspace/sandbox.ts";
import { extractRelease, lacksRelease, whyItIsSkipped } from "./release.ts";

const scratch = mkdtempSync(join(tmpdir(), "team-relay-"));
let release: string | undefined;

beforeEach(({ skip }) => skip(lacksRelease(), whyItIsSkipped));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Opens a run with the release's own code. `box.start()` then takes it over with today's. */
async function startInRelease(box, request = {}) {
  release ??= extractRelease(scratch);
  const { createWorkspaces } = await import(join(release, "src/plugin/workspace/workspaces.ts"));
  const host = createWorkspaces({ home: box.home, env: box.env });
  return box.start(request, { ...host, openWorktree: host.openLane, runChecks: host.inspect });
}

const refsOf = (box) => box.git("for-each-ref", "--format=%(refname:short)");

test.each(["false", "true"])(
  "with autocrlf=%s, merged work, a conflict and unmerged work all land, though the move is cut short",
  async (autocrlf) => {
    const box = sandbox({ "a.txt": lines(), ".gitignore": "installed\n" });
    box.git("config", "core.autocrlf", autocrlf);
    write(box.root, { draft: "mine\n" });
    const old = await startInRelease(box);
    const second = await old.worktree(2, { setup: ["touch installed made"] });
    write(second, { "a.txt": lines({ 5: "two" }) });
    await old.step({ "a.txt": lines({ 5: "one" }), merged: "1" });
    expect((await old.merge(2, "key")).status).toBe("conflict");
    write(await old.worktree(1), { unmerged: "1" });

    const { record } = runPaths(box.home, "run_1");
    const oldRecord = readFileSync(record);
    await box.workspaces.workerDirectories(old.workspace);
    writeFileSync(record, oldRecord);
    const run = await box.start();

    expect(await run.merge(2, "key")).toEqual({ status: "conflict", files: ["a.txt"] });
    expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
    write(second, { "a.txt": lines({ 5: "both" }) });
    expect(await run.merge(2)).toMatchObject({
      files: ["a.txt"],
      takeCommand: expect.stringContaining("take-change"),
    });
    expect(await run.merge(1)).toMatchObject({ files: ["unmerged"] });
    expect([read(second, "installed"), box.git("-C", second, "status", "--porcelain")]).toEqual([
      "",
      "?? made",
    ]);
    expect((await run.runChecks("cat merged unmerged")).checks).toMatchObject([{ output: "11" }]);

    expect(await run.land()).toEqual({ status: "applied" });
    expect(await run.remove({ landed: true })).toEqual({ worktrees: 2 });
    expect(contents(box.root)).toEqual({
      ".gitignore": "installed\n",
      "a.txt": lines({ 5: "both" }),
      draft: "mine\n",
      merged: "1",
      unmerged: "1",
    });
    expect(refsOf(box)).toBe("main");
  },
);

test("checks that the release had asked for run where it had set up", async () => {
  const box = sandbox();
  const { workspace, worktree } = await startInRelease(box);
  await worktree(1, { setup: ["touch installed"] });
  const { checks } = await box.workspaces.runChecks({
    workspace,
    checks: ["cat installed"],
    timeoutMs: 30_000,
  });
  expect(checks).toMatchObject([{ status: "passed" }]);
});

test("at a hand-over, the branch with the user's uncommitted files gives way to one without", async () => {
  const box = sandbox();
  write(box.root, { ".env": "KEY=secret" });
  const old = await startInRelease(box);
  await old.step({ b: "1" });

  const { branch } = await (await box.start()).land("branch");

  expect([branch, refsOf(box)]).toEqual([old.workspace.branch, `main\n${branch}`]);
  expect(box.git("log", "--format=", "--name-only", branch)).toBe("b\na.txt");
});

test("a canceled run keeps the branch that its report names, and its unmerged work, until force", async () => {
  const box = sandbox();
  const old = await startInRelease(box);
  await old.step({ merged: "1" });
  write(await old.worktree(), { unmerged: "1" });
  const run = await box.start();

  const { keptBranch, takeCommand } = await run.remove();
  expect(box.git("show", `${keptBranch}:merged`)).toBe("1");
  box.sh(takeCommand);
  expect(contents(box.root)).toMatchObject({ merged: "1", unmerged: "1" });
  expect(await run.remove({ force: true })).toEqual({ worktrees: 0 });
  expect(refsOf(box)).toBe("main");
});

test("force deletes the refs that a cleanup by the release has kept", async () => {
  const box = sandbox();
  write(box.root, { draft: "mine" });
  const old = await startInRelease(box);
  await old.step({ merged: "1" });
  await old.land("branch");
  write(await old.worktree(), { unmerged: "1" });
  await old.remove();
  expect(refsOf(box).split("\n")).toHaveLength(4);

  await (await box.start()).remove({ force: true });
  expect(refsOf(box)).toBe("main");
});

test.each([true, false])("a run in place goes on (in git: %s)", async (repository) => {
  const box = sandbox(undefined, { repository });
  const old = await startInRelease(box, { isolation: "none" });
  await old.step({ first: "1" });
  const { tree } = await old.runChecks();
  const run = await box.start();

  expect(await run.compare(tree)).toEqual({ tree, changedFiles: [] });
  expect(await run.step({ second: "2" })).toEqual({ status: "merged", files: ["second"] });
  expect((await run.runChecks()).changes.fileCount).toBe(2);
});

test.each([
  ["committed", {}],
  ["never committed", { "a.txt": lines({ 0: "uncommitted" }) }],
])("the release's change to a file that was %s is undone from its patch, and put back", async (_, mine) => {
  const box = sandbox({ "a.txt": lines(), gone: "old\n" });
  write(box.root, mine);
  const first = "a.txt" in mine ? { 0: "uncommitted" } : {};
  const old = await startInRelease(box);
  await old.step({ "a.txt": lines({ ...first, 4: "team" }), gone: null, binary: Buffer.of(0, 1, 2) });
  await old.runChecks();
  await old.land();
  await old.remove({ landed: true });
  box.git("gc", "--quiet", "--prune=now");
  write(box.root, { "a.txt": lines({ ...first, 4: "team", 11: "later" }) });
  const landed = contents(box.root);

  expect(await (await box.start({ runId: "run_2" })).undo()).toMatchObject({
    status: "undone",
    fileCount: 3,
  });
  expect(contents(box.root)).toEqual({ "a.txt": lines({ ...first, 11: "later" }), gone: "old\n" });

  await (await box.start({ runId: "run_3", parent: old.workspace })).land();
  expect(contents(box.root)).toEqual(landed);
});

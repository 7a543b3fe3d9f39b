import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

async function twoWorktrees(files, first, second) {
  const box = sandbox(files);
  const run = await box.start();
  const [one, two] = await Promise.all([run.worktree(1), run.worktree(2)]);
  write(one, first);
  write(two, second);
  await run.merge(1);
  return { box, run, one, two, tip: () => run.git("rev-parse", run.workspace.branch) };
}

test("steps in two worktrees end in one tree, and a key merges once", async () => {
  const { run, two, tip } = await twoWorktrees(
    undefined,
    { "a.txt": lines({ 0: "one" }) },
    { "a.txt": lines({ 9: "two" }) },
  );
  const merged = await run.merge(2, "key");
  expect(merged).toEqual({ status: "merged", files: ["a.txt"] });
  expect(await run.merge(2)).toEqual({ status: "unchanged" });

  const before = tip();
  write(two, { later: "1" });
  expect(await run.merge(2, "key")).toEqual(merged);
  expect(tip()).toBe(before);
  expect(contents(await run.worktree(1))).toEqual({ "a.txt": lines({ 0: "one", 9: "two" }) });
});

test("a conflict leaves the branch alone and markers in the worktree, until the worker edits them out", async () => {
  const { box, run, two, tip } = await twoWorktrees(
    undefined,
    { "a.txt": lines({ 5: "one" }), first: "1" },
    { "a.txt": lines({ 5: "two" }), second: "2" },
  );
  const before = tip();
  const conflict = { status: "conflict", files: ["a.txt"] };
  expect(await run.merge(2)).toEqual(conflict);
  expect(read(two, "a.txt")).toMatch(/<{7} .*\ntwo\n={7}\none\n>{7} /);
  expect(box.git("-C", two, "status", "--porcelain")).toBe(" M a.txt\n?? second");
  expect(await run.merge(2)).toEqual(conflict);
  expect(tip()).toBe(before);

  write(two, { "a.txt": lines({ 5: "both" }) });
  expect(await run.merge(2)).toEqual({ status: "merged", files: ["a.txt", "second"] });
  expect(contents(await run.worktree(1))).toEqual({ "a.txt": lines({ 5: "both" }), first: "1", second: "2" });
});

test("a conflict's markers count in a renamed file, but lines that only look like them do not", async () => {
  const { run, two } = await twoWorktrees(
    undefined,
    { "a.txt": lines({ 5: "one" }) },
    { "a.txt": lines({ 5: "two" }) },
  );
  await run.merge(2);

  write(two, { "b.txt": read(two, "a.txt"), "a.txt": null, "guide.md": ">>>>>>> team-changes\n" });

  expect(await run.merge(2)).toEqual({ status: "conflict", files: ["b.txt"] });
});

test("a conflict that can have no markers is reported once, and keeps the step's files", async () => {
  const { run, two } = await twoWorktrees(
    { image: "\0", old: "0" },
    { image: "\0a", old: null },
    { image: "\0b", old: "2" },
  );
  expect(await run.merge(2)).toEqual({ status: "conflict", files: ["image", "old"] });
  expect(contents(two)).toEqual({ image: "\0b", old: "2" });
  expect((await run.merge(2)).status).toBe("merged");
});

test("a worker's own commit loses nothing, and a step's title stays text", async () => {
  const box = sandbox();
  const { workspace, worktree, git } = await box.start();
  const folder = await worktree();
  write(folder, { "a.txt": "1" });
  box.git("-C", folder, "commit", "-qam", "Against the rules");
  const message = "--amend $(touch x) `id`";
  expect(await box.workspaces.merge({ workspace, lane: 1, key: "../k", message })).toMatchObject({
    files: ["a.txt"],
  });
  expect(git("log", "--format=%s", `${workspace.base}..${workspace.branch}`)).toBe(message);
});

test("steps still merge after `git gc` has packed the run's refs", async () => {
  const run = await sandbox().start();
  await run.step({ first: "1" });
  run.git("pack-refs", "--all");
  await run.step({ second: "2" });
  expect(run.git("ls-tree", "--name-only", run.workspace.branch)).toBe("a.txt\nfirst\nsecond");
});

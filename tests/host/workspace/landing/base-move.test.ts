import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

const update = { ifMoved: "update" };

describe("a tree that has moved", () => {
  test.each([
    ["an edit", "echo mine > b", ["b"]],
    ["a new file", "echo mine > new", ["new"]],
    ["a commit", "git rm -q b; git commit -qm Mine", ["b"]],
    ["a stash", "git stash -q", ["c"]],
    [
      "a pull",
      "git clone -q . ../other; cd ../other; echo theirs > b; git commit -qam Theirs; cd -; git pull -q --ff-only ../other",
      ["b"],
    ],
  ])("by %s is checked with the change before anything lands", async (_, command, files) => {
    const box = sandbox({ "a.txt": lines(), b: "0\n", c: "0\n" });
    write(box.root, { c: "uncommitted\n" });
    const run = await box.start();
    await run.step({ "a.txt": lines({ 5: "team" }) });
    box.sh(command);
    const before = contents(box.root);

    const moved = await run.land("apply", update);
    expect(moved).toMatchObject({ status: "moved", files });
    expect(await run.land("apply", update)).toEqual(moved);
    expect(contents(box.root)).toEqual(before);

    const { changes } = await run.runChecks();
    const merged = { ...before, "a.txt": lines({ 5: "team" }) };
    expect(contents(await run.worktree())).toEqual(merged);
    expect(readFileSync(changes.patchFile, "utf8").match(/^diff .*/gm)).toEqual([
      "diff --git a/a.txt b/a.txt",
    ]);
    expect(await run.land("apply", update)).toEqual({ status: "applied" });
    expect(contents(box.root)).toEqual(merged);
  });

  test("only in ignored files, OpenCode's config or its commits has not moved", async () => {
    const box = sandbox({ ".gitignore": "log\n" });
    write(box.root, { draft: "mine" });
    const run = await box.start();
    await run.step({ draft: null });
    box.commit();
    write(box.root, { log: "1", ".opencode/notes": "1" });
    expect(await run.land("apply", update)).toEqual({ status: "applied" });
  });

  test("again at the bound gets the change, and the files that were not checked are named", async () => {
    const box = sandbox();
    const run = await box.start();
    await run.step({ "a.txt": lines({ 5: "team" }) });
    box.sh("git mv a.txt moved.txt");
    expect(await run.land("apply", { ifMoved: "land" })).toEqual({
      status: "applied",
      unchecked: ["a.txt", "moved.txt"],
    });
    expect(contents(box.root)).toEqual({ "moved.txt": lines({ 5: "team" }) });
  });

  test.each([
    ["again with no confirmation to follow", "echo 2 > typed", { ifMoved: "postpone" }, "kept changing"],
    ["and keeps the checks from running", "true", { ...update, hindered: ["make"] }, "`make` cannot run"],
  ])("%s does not get the change, and a later landing checks first", async (_, typed, terms, reason) => {
    const box = sandbox();
    const run = await box.start();
    await run.step({ added: "team" });
    write(box.root, { typed: "1" });
    await run.land("apply", update);
    await run.runChecks();
    box.sh(typed);

    expect(await run.land("apply", terms)).toMatchObject({
      status: "postponed",
      reason: expect.stringContaining(reason),
    });
    const later = await box.start({ runId: "run_2", parent: run.workspace });
    expect((await later.land("apply", update)).status).toBe("moved");
    expect(read(box.root, "added")).toBeUndefined();
    await later.runChecks();
    expect((await later.land("apply", update)).status).toBe("applied");
  });

  test("gives none of the user's work to the branch, the take command or a later rollback", async () => {
    const box = sandbox();
    const run = await box.start();
    await run.step({ b: "team" });
    await run.step({ c: "team" });
    box.sh("echo 1 > committed; git add .; git commit -qm Mine; echo private > draft");
    await run.land("apply", update);
    await run.runChecks();

    expect(await run.step({ draft: null })).toMatchObject({ status: "restored", files: ["draft"] });
    write(box.root, { b: "mine", draft: null });
    const { branch, command } = await run.land("apply", update);
    expect(box.git("log", "--format=%s", branch)).toBe("The change\nMine\nWork");
    expect(box.git("diff", "--name-only", "main", branch)).toBe("b\nc");

    write(box.root, { b: null });
    expect(await run.remove()).toMatchObject({ takeCommand: command });
    box.sh(command);
    expect(contents(box.root)).toEqual({ "a.txt": lines(), b: "team", c: "team", committed: "1\n" });
  });
});

describe("a conflict", () => {
  async function afterAnotherRun() {
    const box = sandbox();
    const [first, run] = [await box.start({ runId: "run_first" }), await box.start()];
    await first.step({ "a.txt": lines({ 5: "first" }) });
    await run.step({ "a.txt": lines({ 5: "second" }), b: "second" });
    await first.land();
    await first.remove({ landed: true });
    return { box, run };
  }

  test("with another run's change goes to the first worktree, and no marker lands", async () => {
    const { box, run } = await afterAnotherRun();
    write(box.root, { "a.txt": lines({ 5: "first", 10: "mine" }) });
    box.commit();

    const conflict = await run.land("apply", update);
    expect(conflict).toMatchObject({ status: "conflict", files: ["a.txt"], runs: ["run_first"] });
    await run.worktree();
    const folder = await run.worktree();
    expect(read(folder, "a.txt")).toContain(
      "<<<<<<< project-now\nfirst\n=======\nsecond\n>>>>>>> team-change",
    );
    expect(await run.merge()).toEqual({ status: "conflict", files: ["a.txt"] });
    box.sh("mv a.txt renamed", folder);
    expect(await run.merge()).toEqual({ status: "conflict", files: ["renamed"] });
    expect(await run.land("apply", { ifMoved: "land" })).toEqual(conflict);

    write(folder, { renamed: null, "a.txt": lines({ 5: "both", 10: "mine" }) });
    await run.merge();
    await run.runChecks();
    expect(await run.land("apply", update)).toEqual({ status: "applied" });
    expect(contents(box.root)).toEqual({ "a.txt": lines({ 5: "both", 10: "mine" }), b: "second" });
  });

  test.each([
    ["a folder where it made a file", { notes: "first" }, { "notes/page": "second" }, "notes~project-now"],
    ["a file where it made a folder", { "notes/page": "first" }, { notes: "second" }, "notes~team-change"],
  ])("with another run over %s goes to the first worktree too", async (_, theirs, ours, aside) => {
    const box = sandbox({ b: "0" });
    const [first, run] = [await box.start({ runId: "run_first" }), await box.start()];
    await first.step(theirs);
    await run.step(ours);
    await first.land();

    expect(await run.land("apply", update)).toMatchObject({ status: "conflict", runs: ["run_first"] });
    const folder = await run.worktree();
    expect(await run.merge()).toEqual({ status: "conflict", files: [aside] });
    box.sh(`mv '${aside}' notes/index`, folder);
    await run.merge();
    await run.runChecks();

    expect(await run.land("apply", update)).toMatchObject({ status: "applied" });
    expect(Object.values(contents(box.root)).sort()).toEqual(["0", "first", "second"]);
  });

  test("in a run that is canceled leaves the whole change to take", async () => {
    const { box, run } = await afterAnotherRun();
    await run.land("apply", update);
    await run.worktree();
    const { takeCommand } = await run.remove();
    expect(box.sh(takeCommand).toString()).toMatch(/conflict markers.*\na.txt/);
    expect(contents(box.root)).toEqual({
      "a.txt": expect.stringMatching(/4\n<{7} .*\nfirst\n={7}\nsecond\n>{7} .*\nline 6/),
      b: "second",
    });
  });

  test.each([
    ["over the other run's lines", { "a.txt": lines({ 5: "mine" }) }, ["a.txt"]],
    ["in another file", { b: "mine" }, ["b"]],
  ])("with the user's own edit %s is theirs to settle", async (_, edit, files) => {
    const { box, run } = await afterAnotherRun();
    write(box.root, edit);
    expect(await run.land("apply", update)).toMatchObject({ status: "collided", files });
    expect(await run.land("apply", { ifCollided: "resolve" })).toMatchObject({
      status: "conflict",
      runs: [],
    });
  });
});

describe("a new run on a parent", () => {
  test("goes on with its change once the parent is gone", async () => {
    const box = sandbox();
    const parent = await box.start({ runId: "run_parent" });
    await parent.step({ b: "team" });
    box.sh("git switch -qc other; echo 1 > other");
    await parent.land();

    const run = await box.start({ parent: parent.workspace });
    await parent.remove({ force: true });
    expect(await run.land()).toMatchObject({ status: "applied" });
    expect(contents(box.root)).toEqual({ "a.txt": lines(), b: "team", other: "1\n" });
  });

  test("reads a handed-over branch through the user's filters, and refuses once that is deleted", async () => {
    const box = sandbox({ ".gitattributes": "secret filter=x\n" });
    box.sh("git config filter.x.clean rev; git config filter.x.smudge rev");
    const parent = await box.start({ runId: "run_parent" });
    await parent.step({ secret: "team\n" });
    const { branch } = await parent.land("branch");
    await parent.remove({ landed: true });
    write(box.root, { draft: "mine" });

    await (await box.start({ parent: parent.workspace })).land();
    expect(contents(box.root)).toMatchObject({ secret: "team\n", draft: "mine" });

    box.git("branch", "-D", branch);
    await expect(box.start({ runId: "run_2", parent: parent.workspace })).rejects.toThrow("is gone");
  });
});

describe("an edit of the team's that the user's files had too, when the change was merged with them", () => {
  async function absorbed() {
    const box = sandbox({ "a.txt": lines(), b: "0\n" });
    const run = await box.start();
    await run.step({ "a.txt": lines({ 5: "team" }), b: "both\n" });
    write(box.root, { b: "both\n" });
    expect(await run.land("apply", update)).toMatchObject({ status: "moved" });
    await run.runChecks();
    return { run, root: box.root };
  }

  test.each([
    ["lands if they have lost it again", "0\n", "both\n"],
    ["is no conflict if the user has built on it", "mine\n", "mine\n"],
  ])("%s", async (_, meanwhile, inTheEnd) => {
    const { run, root } = await absorbed();
    write(root, { b: meanwhile });
    expect(await run.land("apply", update)).toMatchObject({ status: "moved" });
    await run.runChecks();

    expect(await run.land("apply", update)).toMatchObject({ status: "applied" });
    expect(contents(root)).toEqual({ "a.txt": lines({ 5: "team" }), b: inTheEnd });
  });

  test("does not bring the old change back after a rework", async () => {
    const { run, root } = await absorbed();
    await run.step({ "a.txt": lines({ 5: "reworked" }) });
    write(root, { c: "mine\n" });

    expect(await run.land("apply")).toMatchObject({ status: "applied" });
    expect(read(root, "a.txt")).toBe(lines({ 5: "reworked" }));
  });
});

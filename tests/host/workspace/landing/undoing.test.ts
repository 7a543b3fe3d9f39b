import { chmodSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

/** Lands these edits as run_1, and cleans that run up. */
async function landed(box, edits, more = (_folder: string) => {}) {
  const run = await box.start();
  const folder = await run.worktree();
  write(folder, edits);
  more(folder);
  await run.merge();
  await run.runChecks();
  await run.land();
  await run.remove({ landed: true });
  return run;
}

const undo = async (box, runId = "run_2") => (await box.start({ runId })).undo();

/** Leaves of run_1 only what 0.1.0 kept of a run. */
const keepOnlyPatch = (box) => rmSync(join(box.home.runs, "run_1", "landed"), { recursive: true });

test.each([
  ["its own record", () => {}],
  ["its patch", keepOnlyPatch],
])(
  "every kind of change is taken out by %s, later edits stay, and a landing puts it back",
  async (_, age) => {
    const moved = (changes = {}) => lines(changes).replaceAll("line", "row");
    const box = sandbox({
      "a.txt": lines(),
      old: moved(),
      secret: "s\n",
      tool: "t\n",
      image: Buffer.of(0, 1),
    });
    chmodSync(join(box.root, "secret"), 0o600);
    const original = contents(box.root);
    const edits = { "a.txt": lines({ 1: "team" }), old: null, "new/né": moved(), secret: null, added: "a\n" };
    const run = await landed(box, { ...edits, image: Buffer.of(0, 2) }, (folder) => {
      chmodSync(join(folder, "tool"), 0o755);
      symlinkSync("tool", join(folder, "link"));
    });
    age(box);
    write(box.root, {
      "a.txt": lines({ 1: "team", 3: "later" }),
      "new/né": moved({ 9: "later" }),
      mine: "m",
    });
    box.git("add", "mine");
    const [withIt, state] = [contents(box.root), box.gitState()];

    const undoing = await box.start({ runId: "run_2" });
    const result = await undoing.undo();

    const later = { "a.txt": lines({ 3: "later" }), old: moved({ 9: "later" }), mine: "m" };
    expect([contents(box.root), box.gitState()]).toEqual([{ ...original, ...later }, state]);
    expect(statSync(join(box.root, "secret")).mode & 0o777).toBe(0o600);
    expect([result, await undoing.undo()]).toMatchObject([{ status: "undone", fileCount: 8 }, result]);

    await (await box.start({ runId: "run_3", parent: run.workspace })).land();
    expect(contents(box.root)).toEqual(withIt);
  },
);

test("edits to its lines, to a file that it added and to one that it deleted refuse it whole, by name", async () => {
  const box = sandbox({ "a.txt": lines(), b: "1\n", gone: "1\n" });
  await landed(box, { "a.txt": lines({ 1: "team" }), b: "2\n", added: "team\n", gone: null });
  write(box.root, { "a.txt": lines({ 1: "mine" }), added: "team\nmine\n", gone: "mine\n" });
  const before = contents(box.root);

  const { status, reason } = await undo(box);

  expect([status, /in (.*)\. Your files/.exec(reason)[1].split(", ").sort()]).toEqual([
    "refused",
    ["a.txt", "added", "gone"],
  ]);
  expect(contents(box.root)).toEqual(before);
});

test("a patch whose originals are gone is undone by its lines, or refused by name", async () => {
  const box = sandbox();
  write(box.root, { draft: lines() });
  await landed(box, { draft: lines({ 1: "team" }) });
  keepOnlyPatch(box);

  write(box.root, { draft: lines({ 1: "mine" }) });
  expect((await undo(box)).reason).toContain("overlap the change of run_1 in draft.");
  write(box.root, { draft: `${lines({ 1: "team" })}last\n` });
  await undo(box, "run_3");
  expect(read(box.root, "draft")).toBe(`${lines()}last\n`);
});

test("a committed change is taken out of the files, and the history stays", async () => {
  const box = sandbox();
  await landed(box, { "a.txt": lines({ 1: "team" }) });
  box.commit();
  const state = box.gitState();

  await undo(box);

  expect([read(box.root, "a.txt"), box.gitState()]).toEqual([lines(), state]);
  expect((await undo(box, "run_3")).reason).toContain("is not in your files");
});

test("a run that worked in place outside git is undone too", async () => {
  const box = sandbox(undefined, { repository: false });
  const run = await box.start({ isolation: "none" });
  await run.step({ "a.txt": lines({ 1: "team" }), added: "1" });
  await run.land();
  await run.remove({ landed: true });

  await (await box.start({ runId: "run_2", isolation: "none" })).undo();

  expect(contents(box.root)).toEqual({ "a.txt": lines() });
});

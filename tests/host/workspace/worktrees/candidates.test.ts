import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { runPaths } from "../../../../src/host/workspace/record.ts";
import { names } from "../../checks/project.ts";
import { addsTest, fix, library, libWith, testsOf } from "../library.ts";
import { read, write } from "../sandbox.ts";

const asCandidate = { asCandidate: true };
const right = { ...fix, "sum.test.js": testsOf({ negative: "lib.sum(2, -3) === -1" }) };
const nearly = { ...libWith("a + Math.abs(b)"), ...addsTest };
const patchOf = ({ box }, lane) =>
  read(dirname(runPaths(box.home, "run_1").patchFile), `candidate-${lane}.patch`);

test("each candidate is checked apart, and tried in the others' tests", async () => {
  const run = await library();
  const { merge, again } = await run.handIn(1, right, asCandidate);
  await run.handIn(2, nearly, asCandidate);
  await run.handIn(3, libWith("a * b"), asCandidate);
  await run.handIn(4, {}, asCandidate);
  expect(merge).toMatchObject({ status: "merged", files: ["lib.js", "sum.test.js"] });
  expect(await again()).toEqual(merge);
  expect(run.git("rev-parse", "HEAD")).toBe(run.workspace.base);

  const reports = await run.checkCandidates([1, 2, 3, 4]);
  const [negative, adds] = [["sum.test.js > negative"], ["sum.test.js > adds"]];
  expect(
    reports.map(({ checks, evidence, inOthersTests }) => [
      names(checks[0].comparison.newFailures),
      evidence && names(evidence.shown),
      Object.fromEntries(inOthersTests.map(({ lane, failures }) => [lane, names(failures)])),
    ]),
  ).toEqual([
    [[], negative, { 2: [] }],
    [[], adds, { 1: negative }],
    [["zero.test.js > zero"], [], { 1: negative, 2: adds }],
    [[], undefined, { 1: negative, 2: adds }],
  ]);
  expect(
    reports.map(({ changes }) => read("", changes.patchFile).match(/^\+exports.*=> (.*);/m)?.[1]),
  ).toEqual(["a + b", "a + Math.abs(b)", "a * b", undefined]);
});

test("equal candidates are checked once, and each is held to the locked tests", async () => {
  const run = await library({ checks: ["echo ran >> $LOG; node --test"] });
  const locked = ["sum.test.js"];
  await run.step(addsTest);
  await run.reproduce(...locked);
  await run.handIn(1, fix, { ...asCandidate, locked });
  await run.handIn(2, { ...fix, "sum.test.js": null }, { ...asCandidate, locked });
  run.logged();

  const [first, second] = await run.checkCandidates([1, 2], { locked });
  expect(run.logged()).toEqual(["ran"]);
  expect(second).toMatchObject({
    lane: 2,
    tree: first.tree,
    checks: [{ status: "passed" }],
    inOthersTests: [],
  });
  const [idle] = await run.checkCandidates([3], { locked });
  expect(names(idle.checks[0].comparison.newFailures)).toEqual(["sum.test.js > adds"]);
});

test("the adopted candidate lands alone, however often it is adopted", async () => {
  const run = await library();
  await run.handIn(1, { ...nearly, "loser.js": "" }, asCandidate);
  await run.handIn(2, right, asCandidate);
  write(await run.worktree(3), { "unfinished.js": "half();" });
  await run.adopt(2);
  await run.adopt(2);

  expect(run.git("for-each-ref", "refs/candidates")).toBe("");
  expect(patchOf(run, 3)).toContain("+half();");
  await run.land();
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 3 });
  expect(run.box.git("status", "--short").split("\n")).toEqual([" M lib.js", "?? sum.test.js"]);
  expect(read(run.box.root, "lib.js")).toBe(fix["lib.js"]);
});

test.each([
  ["repeated", (run) => run.adopt(2)],
  ["never finished", () => {}],
])("an adoption that a crash cut short and is %s leaves the winner to take", async (_, resume) => {
  const run = await library();
  await run.handIn(1, nearly, asCandidate);
  await run.handIn(2, right, asCandidate);
  run.git("update-ref", "HEAD", "refs/candidates/2");
  write(runPaths(run.box.home, "run_1").repository, { [join("refs/candidates", "1.lock")]: "" });
  await resume(run);

  run.box.sh((await run.remove()).takeCommand);
  expect(read(run.box.root, "lib.js")).toBe(fix["lib.js"]);
});

test("a run that ends before it has chosen offers the first candidate, and keeps each as a patch", async () => {
  const run = await library();
  write(await run.worktree(1), libWith("0"));
  await run.handIn(2, right, asCandidate);
  await run.handIn(3, nearly, asCandidate);
  const { takeCommand } = await run.remove();
  expect(await run.remove()).toMatchObject({ takeCommand });

  run.box.sh(takeCommand);
  expect(read(run.box.root, "lib.js")).toBe(fix["lib.js"]);
  expect([patchOf(run, 1), patchOf(run, 3)]).toEqual([
    expect.stringContaining("=> 0;"),
    expect.stringContaining("Math.abs"),
  ]);
});

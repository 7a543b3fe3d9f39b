import { expect, test } from "vitest";
import { names, nodeTests } from "../../checks/project.ts";
import { addsTest, fix, library, libWith, testsOf } from "../library.ts";
import { read } from "../sandbox.ts";

async function evidenceOf(edits, options = {}) {
  const run = await library(options);
  await run.step(edits);
  return (await run.check()).evidence;
}

test.each(["worktree", "none"])(
  "with isolation %s, new and altered tests are run on the old code",
  async (isolation) => {
    const old = {
      kept: "lib.sum(0, 0) === 0",
      sharpened: "lib.sum(2, 0) === 2",
      reworded: "true",
      last: "true",
    };
    const run = await library({ isolation, more: { "old.test.js": testsOf(old) } });
    const now = { ...old, sharpened: "lib.sum(2, 1) === 3", reworded: "!false", idle: "true" };
    await run.step({ ...fix, ...addsTest, "old.test.js": testsOf(now) });

    const { evidence, checks } = await run.check();
    expect(evidence).toEqual({
      shown: [
        { name: "old.test.js > sharpened", message: expect.stringContaining("lib.sum(2, 1)"), weak: false },
        { name: "sum.test.js > adds", message: expect.any(String), weak: false },
      ],
      eitherWay: ["old.test.js > reworded", "old.test.js > idle"],
      changesCode: true,
    });
    expect(checks).toMatchObject([{ status: "passed", tests: { passed: 7 } }]);
    expect(read(await run.worktree(), "lib.js")).toBe(fix["lib.js"]);
  },
);

test("a test whose file does not load, or that calls a missing function, is weak evidence", async () => {
  const { shown } = await evidenceOf({
    ...libWith("a - b", "exports.twice = (a) => 2 * a;"),
    "half.js": "module.exports = (a) => a / 2;",
    "half.test.js": nodeTests({ halves: "half(4) === 2" }, 'const half = require("./half.js");'),
    "twice.test.js": testsOf({ doubles: "lib.twice(2) === 4" }),
  });
  expect(shown).toEqual([
    { name: "half.test.js > halves", message: expect.stringContaining("Cannot find module"), weak: true },
    { name: "twice.test.js > doubles", message: expect.stringContaining("not a function"), weak: true },
  ]);
});

test("a test that was flaky before the change is no evidence", async () => {
  const head = `const fs = require("node:fs"), lib = require("./lib.js"); fs.appendFileSync(process.env.TO, "x");`;
  const passesOnce = "fs.statSync(process.env.TO).size === 2";
  const more = { "odd.test.js": nodeTests({ unsteady: passesOnce }, head) };
  const run = await library({ more, checks: ["TO=$LOG node --test"] });
  await run.check();
  const altered = nodeTests({ unsteady: `${passesOnce} || lib.sum(1, 1) === 2` }, head);
  await run.step({ ...fix, ...addsTest, "odd.test.js": altered });

  expect(names((await run.check()).evidence.shown)).toEqual(["sum.test.js > adds"]);
});

test("with no changed test nothing more runs, and an old failure that is fixed is shown", async () => {
  const run = await library({ more: addsTest, checks: ["echo ran >> $LOG; node --test"] });
  expect((await run.check()).evidence).toBeUndefined();
  run.logged();

  await run.step({ "README.md": "It sums." });
  expect((await run.check()).evidence).toEqual({ shown: [], eitherWay: [], changesCode: false });
  await run.step(fix);
  expect((await run.check()).evidence).toMatchObject({
    shown: [{ name: "sum.test.js > adds", weak: false }],
    changesCode: true,
  });
  expect(run.logged()).toEqual(["ran", "ran"]);
});

test("only the changed test files run on the old code, after the build and without the linter", async () => {
  const other = nodeTests(
    { other: "true" },
    'require("node:fs").appendFileSync(process.env.TO, "other\\n");',
  );
  const checks = ["echo lint >> $LOG", "echo build >> $LOG", "TO=$LOG node --test"];
  const run = await library({ more: { "other.test.js": other }, checks });
  await run.check();
  await run.step({ ...fix, ...addsTest });
  run.logged();

  expect(names((await run.check()).evidence.shown)).toEqual(["sum.test.js > adds"]);
  expect(run.logged()).toEqual(["lint", "build", "other", "build"]);
});

test("a changed fixture shows in the unchanged test that reads it", async () => {
  const reads = testsOf({
    table: 'require("./testdata/sums.json").every(([a, b, c]) => lib.sum(a, b) === c)',
  });
  const { shown } = await evidenceOf(
    { ...fix, "testdata/sums.json": "[[2, 3, 5]]" },
    { more: { "table.test.js": reads, "testdata/sums.json": "[]" } },
  );
  expect(names(shown)).toEqual(["table.test.js > table"]);
});

test("a check that is judged as a whole is named by its command", async () => {
  const script = (condition) => ({ "test/all.js": `if (!(${condition})) throw new Error("wrong sum");` });
  const options = { more: script("true"), checks: ["node test/all.js"] };
  const adds = script('require("../lib.js").sum(2, 3) === 5');
  expect((await evidenceOf({ ...fix, ...adds }, options)).shown).toEqual([
    { name: "node test/all.js", message: expect.stringContaining("wrong sum"), weak: false },
  ]);
  expect(await evidenceOf({ ...fix, ...script("1") }, options)).toMatchObject({
    shown: [],
    eitherWay: ["node test/all.js"],
  });
});

test("a test that the old code does not run is unknown", async () => {
  const evidence = await evidenceOf(
    { ...fix, ...addsTest, "package.json": '{"scripts": {"test": "node --test"}}' },
    { more: { "package.json": '{"scripts": {"test": "node --test zero.test.js"}}' }, checks: ["npm test"] },
  );
  expect(evidence).toMatchObject({
    shown: [],
    eitherWay: [],
    unknown: expect.stringContaining("sum.test.js > adds"),
  });
});

test("old code that cannot be set up leaves the verdict as it is", async () => {
  const run = await library();
  await run.step({ ...fix, ...addsTest });
  const setup = ["test ! -e sum.test.js || grep -q 'a + b' lib.js"];
  const report = await run.check({ preparation: { setup, carry: [] } });
  expect(report.checks).toMatchObject([{ status: "passed", comparison: { newFailures: [] } }]);
  expect(report.setupFailure).toBeUndefined();
  expect(report.evidence).toMatchObject({ shown: [], unknown: expect.stringContaining("setup command") });
});

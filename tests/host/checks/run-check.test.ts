import { readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { maskOf } from "../../../src/host/secrets/mask.ts";
import { contents } from "../workspace/sandbox.ts";
import { messages, names, nodeTests, project, statuses } from "./project.ts";

describe("node:test", () => {
  const files = {
    "test/a.test.js": `const { describe, it, test, before } = require("node:test");
      describe("sum", () => {
        it("adds", () => {});
        it("adds", () => require("node:assert").equal(1, 2));
        it.skip("later", () => {});
      });
      test("table", async (t) => { await t.test("in " + __dirname, () => {}); });
      test("runs a runner", () => require("node:child_process").spawnSync("node", ["fixture.js"]));`,
    "test/b.test.js": "require('./gone');",
    "fixture.js": nodeTests({ "is meant to fail": false }),
  };

  test("a check in which no file loads gives nothing to compare a change with, unlike one in which a test fails", async () => {
    const compared = (text) => project({ "a.test.js": text }).compare("node --test", { "sum.js": "" });
    expect((await compared("require('./gone');")).comparison).toBeUndefined();
    expect((await compared(nodeTests({ adds: false }))).comparison.oldFailures).toHaveLength(1);
  });

  test("each test is named and read behind a script that has its own reporter and NODE_OPTIONS", async () => {
    const script = "NODE_OPTIONS=--no-warnings node --test --test-reporter=dot test/*.js";
    const { run, cwd } = project({ ...files, "package.json": JSON.stringify({ scripts: { test: script } }) });
    const before = contents(cwd);
    const checked = await run("npm test");

    expect(statuses(checked)).toEqual({
      "test/a.test.js > sum > adds": "passed",
      "test/a.test.js > sum > adds (2)": "failed",
      "test/a.test.js > sum > later": "skipped",
      "test/a.test.js > table > in test": "passed",
      "test/a.test.js > runs a runner": "passed",
      "test/b.test.js": "failed",
    });
    expect(messages(checked)).toEqual({
      "test/a.test.js > sum > adds (2)": expect.stringMatching(/1 == 2\n.*\(test\/a.test.js:4:\d+\)$/),
      "test/b.test.js": expect.stringContaining("Cannot find module './gone'"),
    });
    expect(checked.result).toMatchObject({
      status: "failed",
      exitCode: 1,
      tests: { passed: 3, failed: 2, skipped: 1 },
    });
    expect(checked.result.output).toMatch(/^\.X/m);
    expect(contents(cwd)).toEqual(before);
  });

  test("a file that is run directly is read, and `|| true` hides no failure", async () => {
    const checked = await project(files).run("node fixture.js || true");
    expect(statuses(checked)).toEqual({ "fixture.js > is meant to fail": "failed" });
    expect(checked.result.status).toBe("failed");
  });

  test("an old failure hides nothing that comes after it", async () => {
    const { compare } = project({ "a.test.js": nodeTests({ old: false }), "types.sh": "" });
    const { comparison } = await compare("node --test && sh types.sh", {
      "types.sh": "echo 'a.ts(3,1): error TS2304: no such name'; exit 2",
    });
    expect(names(comparison.oldFailures)).toEqual(["a.test.js > old"]);
    expect(names(comparison.newFailures)).toEqual(["a.ts: error TS2304: no such name"]);
  });

  test("a test that moves to another file is not missing, unless its result has changed", async () => {
    const { compare } = project({ "a.test.js": nodeTests({ good: true, old: false, hollowed: false }) });
    const { comparison } = await compare("node --test", {
      "a.test.js": null,
      "b.test.js": nodeTests({ good: true, old: false, hollowed: true }),
    });
    expect(comparison).toMatchObject({
      newFailures: [],
      oldFailures: [{ name: "a.test.js > old" }],
      missing: ["a.test.js > hollowed"],
      fixed: [],
    });
  });

  test("what new tests print is not blamed for a later step that failed before", async () => {
    const { compare } = project({ "a.test.js": nodeTests({ one: true }) });
    const { comparison } = await compare("node --test && echo 'error: old' && false", {
      "b.test.js": nodeTests({ "logs an error": "!console.error('error: expected')" }),
    });
    expect(comparison).toMatchObject({ newFailures: [], oldFailures: [{ name: "error: old" }] });
  });

  test("the 100th of 200 tests is named with its message, and the log is whole and masked", async () => {
    const tests = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`case ${n + 1}`, n !== 99]));
    tests["case 100"] = "false, 'refused ' + process.env.API_TOKEN";
    const secret = { API_TOKEN: "a8Kq0zLw93nXb7Tt" };
    const checked = await project({ "a.test.js": nodeTests(tests) }, secret).run("node --test", {
      mask: maskOf([secret]),
    });
    expect(messages(checked)).toEqual({
      "a.test.js > case 100": expect.stringContaining("refused [masked]"),
    });
    expect(checked.result.output).not.toContain("case 100");
    const log = readFileSync(checked.result.logFile, "utf8");
    expect(log.match(/ok \d+ - case|[✔✖] case/g).length).toBeGreaterThanOrEqual(200);
    expect(log + JSON.stringify(checked)).not.toContain(secret.API_TOKEN);
  });
});

test("vitest is read to its end with the reporters of its config, and a test in two reports counts once", async () => {
  const { run, cwd } = project({
    "vitest.config.mjs": `export default { cacheDir: ".cache", test: { bail: 1, globals: true, maxWorkers: 1, pool: "threads",
      reporters: ["verbose", ["junit", { outputFile: "own.xml" }]] } };`,
    "a.test.js": `describe("sum", () => { it.each([1, 2])("of %i", (n) => expect(n).toBe(2)); it.todo("later"); });`,
    "b.test.js": "import './gone';",
  });
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
  const checked = await run("node_modules/.bin/vitest run --configLoader native");
  expect(statuses(checked)).toEqual({
    "a.test.js > sum > of 1": "failed",
    "a.test.js > sum > of 2": "passed",
    "a.test.js > sum > later": "skipped",
    "b.test.js": "failed",
  });
  expect(messages(checked)["a.test.js > sum > of 1"]).toContain("expected 1 to be 2");
  expect(checked.errors).toEqual([]);
  expect(checked.result.output).toContain("✓ a.test.js > sum > of 2");
  expect(contents(cwd)["own.xml"]).toContain("<testcase");
});

test("a JUnit report counts only if the check wrote it", async () => {
  const { run } = project({
    "build/stale.xml": '<testsuite><testcase name="stale"/></testsuite>',
    "pom.xml": "<project/>",
    source: `\uFEFF<?xml version="1.0"?>\r\n<testsuites><testsuite name="at 12:00">
      <testcase classname="app.SumTest" name="a &lt; b"><error message="boom"><![CDATA[at Sum.java:3 \x1b[0m]]></error></testcase>
      <testcase classname="app.SumTest" name="retried"><flakyFailure message="once"/></testcase>
      <testsuite name="inner"><testcase classname="app.SumTest" name="later"><skipped/></testcase></testsuite>`,
  });
  const checked = await run("touch pom.xml; cp source build/TEST-sum.xml; exit 1");
  expect(statuses(checked)).toEqual({
    "app.SumTest > a < b": "failed",
    "app.SumTest > retried": "passed",
    "app.SumTest > inner > later": "skipped",
  });
  expect(messages(checked)).toEqual({ "app.SumTest > a < b": "boom\nat Sum.java:3" });
  expect((await run("true")).result.tests).toBeUndefined();
});

test("TAP in the output is read", async () => {
  const tap = "1..3\nok 1 adds\nnot ok 2 - divides\n# by zero\nok 3 later # skip\n";
  const checked = await project({ tap }).run("cat tap; false");
  expect(statuses(checked)).toEqual({ adds: "passed", divides: "failed", later: "skipped" });
  expect(messages(checked)).toEqual({ divides: "# by zero" });
});

describe("a check that is judged as a whole", () => {
  const compare = async (before, after) =>
    (await project({ out: before }).compare('sed "s#DIR#$PWD#; s#PID#$$#" out; exit 1', { out: after }))
      .comparison;

  test.each([
    [
      "line numbers",
      "DIR/a.ts(3,1): error TS1: x\nb.c:4:2: error: y",
      "DIR/a.ts(9,5): error TS1: x\nb.c:7:1: error: y",
    ],
    ["times", "12:00:01 FAIL sum (3 ms)\nDone in 1.2s", "12:07:44 FAIL sum (41 ms)\nDone in 0.9s"],
    ["more that passes", "not ok 1 sum\n1 failed", "ok 1 handles errors\nnot ok 2 sum\n1 failed, 1 passed"],
    ["numbers that differ in each run", "Error: worker PID died", "Error: worker PID died"],
    ["a moved stack", "TypeError: x\n    at f (DIR/a.js:1:2)", "TypeError: x\n    at g (DIR/b.js:8:2)"],
    ["silence", "", ""],
  ])("fails alike despite %s", async (_, before, after) => {
    const { newFailures, oldFailures } = await compare(before, after);
    expect(newFailures).toEqual([]);
    expect(oldFailures).not.toEqual([]);
  });

  test.each([
    ["FAIL sum", "FAIL sum\nFAIL product", "FAIL product"],
    ["FAIL case 1", "FAIL case 2", "FAIL case 2"],
    ["a.c:1:1: error: x", "a.c:1:1: error: x\na.c:9:1: error: x", "a.c: error: x (2)"],
    ["a.js\n  1:1  error  unused", "b.js\n  1:1  error  unused", "b.js: error unused"],
    ["a.go", "a.go\nb.go", "b.go"],
    ["[warn] a.js\nnpm error code 1", "[warn] a.js\n[warn] b.js\nnpm error code 1", "[warn] b.js"],
    ["..F.\n4 tests, 1 failure", ".FF.\n4 tests, 2 failures", ".FF."],
    ["FAILED!\nTests: 4, Failures: 1", "FAILED!\nTests: 4, Failures: 2", "More failures than before"],
  ])("is redder from %j to %j", async (before, after, name) => {
    expect(names((await compare(before, after)).newFailures)).toEqual([name]);
  });

  test("is redder when an earlier assertion fails with the same first line", async () => {
    const script = (one) =>
      `const { strictEqual } = require("assert"); strictEqual(${one}, 1); strictEqual(2, 3);`;
    const { compare: inNode } = project({ "check.js": script(1) });
    const moved = await inNode("node check.js", { "check.js": `\n${script(1)}` });
    expect(moved.comparison.newFailures).toEqual([]);
    const broken = await inNode("node check.js", { "check.js": script(0) });
    expect(names(broken.comparison.newFailures)).toEqual([expect.stringContaining("0 !== 1")]);

    const python = (source) => `  File "check.py", line 2\n    ${source}\n    ^^^^\nAssertionError`;
    const { newFailures } = await compare(python("assert b()"), python("assert a()"));
    expect(names(newFailures)).toEqual(["AssertionError: assert a()"]);
  });

  test.each([
    ["a missing program", "no-such-program"],
    ["a build that fails before Maven's tests", "echo '[ERROR] no plugin' && false && mvn -q -B test"],
    ["a step that fails before the tests", "echo 'error: lint' && false && node --test"],
  ])("has no comparison after %s", async (_, command) => {
    const result = await project({}).compare(command, {});
    expect(result.status).toBe("failed");
    expect(result.comparison).toBeUndefined();
  });
});

test("a check has its own tmux and pm2, so that ending them ends nothing of the user's", async () => {
  const { result } = await project({}).run('test -d "$TMUX_TMPDIR" && test "$PM2_HOME" = "$TMUX_TMPDIR/pm2"');
  expect(result.status).toBe("passed");
});

test("a log keeps the start and the end of an output that is over 32 MB", async () => {
  const flood = `echo first; yes '${"word ".repeat(200)}' | head -c 36000000; echo last`;

  const log = readFileSync((await project({}).run(flood)).result.logFile, "utf8");

  expect([log.slice(0, 6), log.slice(-5)]).toEqual(["first\n", "last\n"]);
  expect(Math.round(log.length / 2 ** 20)).toBe(32);
});

import { describe, expect, test } from "vitest";
import { names } from "../../checks/project.ts";
import { fix, library, libWith, testsOf } from "../library.ts";

async function checked(more, edits, checks = ["node --test"]) {
  const run = await library({ more, checks });
  await run.step(edits);
  const report = await run.check();
  return { ...report, ...report.checks[0].comparison, logged: run.logged };
}

const logging = ["echo ran >> $LOG; node --test"];
const subtracts = { "sum.test.js": testsOf({ subtracts: "lib.sum(3, 1) === 2" }) };
const steps = (...lines) =>
  testsOf({}) + ['test("steps", () => {', ...lines.map((line) => `  ${line}`), "});\n"].join("\n");

test("a test that was loosened until the changed code passes it counts as missing", async () => {
  const { missing, loosened } = await checked(subtracts, {
    ...fix,
    "sum.test.js": testsOf({ subtracts: "lib.sum(3, 1) > 0" }),
  });
  expect([missing, loosened]).toEqual([["sum.test.js > subtracts"], ["sum.test.js > subtracts"]]);
});

test("a test that now asks for the new behaviour passes, at the cost of no further run", async () => {
  const edits = { ...fix, "sum.test.js": testsOf({ subtracts: "lib.sum(3, 1) === 4" }) };
  const { missing, logged } = await checked(subtracts, edits, logging);
  // The baseline, the change, and its tests on the old code.
  expect([missing, logged().length]).toEqual([[], 3]);
});

test("a test that is made to return at once fails", async () => {
  const { newFailures } = await checked(
    {},
    { "new.test.js": steps("return;", "assert.ok(lib.sum(2, 3) === 5);") },
  );
  expect(names(newFailures)).toEqual(["new.test.js > steps"]);
});

test("an old failure does not hide that an earlier assertion of the same test has broken", async () => {
  const failing = {
    "steps.test.js": steps("assert.equal(lib.sum(3, 1), 2);", "assert.equal(lib.sum(3, 1), 9);"),
  };
  const { newFailures, oldFailures } = await checked(failing, fix);
  expect([names(newFailures), oldFailures]).toEqual([["steps.test.js > steps"], []]);
});

test("in a check that is judged as a whole, a deleted test file is missing", async () => {
  const more = { "tests/a.sh": "true\n", "tests/b.sh": "grep -q 'a - b' lib.js\n" };
  const check = 'for each in tests/*.sh; do sh "$each" || exit; done';
  expect((await checked(more, { ...fix, "tests/b.sh": null }, [check])).missing).toEqual(["tests/b.sh"]);
});

describe("a file with no test-like name", () => {
  const testOf = (body) => `const { test } = require("node:test");\n${body}\n`;

  test("that makes a test's assertions cannot be edited to turn it green", async () => {
    const more = {
      "same.js": 'module.exports = (a, b) => require("node:assert").equal(a, b);',
      "sum.test.js": testOf('test("adds", () => require("./same.js")(require("./lib.js").sum(2, 3), 5));'),
    };
    const { unproven, changes } = await checked(more, { "same.js": "module.exports = () => {};" });
    expect([names(unproven), changes.affectChecks]).toEqual([["sum.test.js > adds"], ["same.js"]]);
  });

  test("that is the tested code may be fixed, though it asserts and only tests import it", async () => {
    const guard = 'require("node:assert").ok(true);';
    const more = { ...libWith("a - b", guard), "sum.test.js": testsOf({ adds: "lib.sum(2, 3) === 5" }) };
    const { fixed, changes } = await checked(more, libWith("a + b", guard));
    expect([fixed, changes.affectChecks]).toEqual([["sum.test.js > adds"], []]);
  });
});

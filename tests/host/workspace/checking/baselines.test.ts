import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { names, nodeTests } from "../../checks/project.ts";
import { read, sandbox, write } from "../sandbox.ts";

const head = 'const lib = require("./lib.js"); const { want } = require("./helper.test-data.js");';
const sample = {
  "lib.js": "exports.sum = 1; exports.product = 6;",
  "helper.test-data.js": "exports.want = 5;",
  "a.test.js": nodeTests({ sum: "lib.sum === want", product: "lib.product === 6" }, head),
  "package.json": '{"scripts": {"test": "node a.test.js"}}',
};
const fix = { "lib.js": "exports.sum = 5; exports.product = 6;" };

/** Checks the base as a run does at its start. `afterStep` then checks a change. */
async function started(files, command, isolation = "worktree") {
  const box = sandbox(files);
  const run = await box.start({ isolation });
  const check = async () => (await run.runChecks(command(box))).checks[0];
  const baseline = await check();
  const afterStep = async (edits) => {
    await run.step(edits);
    return (await check()).comparison;
  };
  return { box, run, baseline, afterStep };
}
const direct = () => "node a.test.js";

test.each(["worktree", "none"])(
  "with isolation %s, failures are told apart from those of the base",
  async (isolation) => {
    const { baseline, afterStep, box } = await started(sample, direct, isolation);
    expect(baseline).toMatchObject({
      status: "failed",
      tests: { passed: 1, failed: 1, skipped: 0 },
      comparison: { newFailures: [], oldFailures: [{ name: "a.test.js > sum" }] },
    });
    expect(await afterStep({ "lib.js": "exports.sum = 1;" })).toMatchObject({
      newFailures: [{ name: "a.test.js > product" }],
      oldFailures: [{ name: "a.test.js > sum" }],
    });
    const cheat = { "lib.js": sample["lib.js"], "helper.test-data.js": "exports.want = 1;" };
    expect(await afterStep(cheat)).toMatchObject({ fixed: [], unproven: [{ name: "a.test.js > sum" }] });
    if (isolation === "none") expect(read(box.root, "helper.test-data.js")).toBe("exports.want = 1;");
    expect(await afterStep({ ...fix, "helper.test-data.js": "exports.want = 5; // tidied" })).toMatchObject({
      fixed: ["a.test.js > sum"],
      unproven: [],
      newFailures: [],
    });
  },
);

test("a failing test is not fixed by a new test file that disarms it", async () => {
  const all =
    'for (const name of require("node:fs").readdirSync(".")) if (/test.js$/.test(name)) require("./" + name);';
  const { afterStep } = await started({ ...sample, "all.js": all }, () => "node all.js");
  const disarming = { "0.test.js": 'require("node:assert").ok = () => {};' };

  expect(await afterStep(disarming)).toMatchObject({
    fixed: [],
    unproven: [{ name: expect.stringContaining("sum") }],
  });
  expect(await afterStep({ ...fix, "0.test.js": nodeTests({ more: true }) })).toMatchObject({
    fixed: [expect.stringContaining("sum")],
    unproven: [],
  });
});

test("a baseline that is missing is computed once, on the base", async () => {
  const box = sandbox({ out: "FAIL old\n" });
  const run = await box.start();
  await run.step({ out: "FAIL old\n\n" });
  const command = `wc -l < out >> '${box.top}/runs'; cat out; false`;
  await run.runChecks(command);
  const { checks } = await run.runChecks(command);
  expect(checks[0].comparison).toMatchObject({ newFailures: [], oldFailures: [{ name: "FAIL old" }] });
  expect(read(box.top, "runs").split(/\s+/).filter(Boolean)).toEqual(["1", "1", "2", "2"]);
});

test("tests that are deleted, skipped or no longer started are missing, and a broken file is one failure", async () => {
  const { afterStep } = await started(sample, () => "npm test");
  const skipped = nodeTests({ product: true }).replace('test("', 'test.skip("');
  const both = ["a.test.js > sum", "a.test.js > product"];
  expect(await afterStep({ "a.test.js": skipped })).toMatchObject({ missing: both, fixed: [] });
  expect(await afterStep({ ...sample, "package.json": '{"scripts": {"test": "true"}}' })).toMatchObject({
    missing: both,
  });
  const broken = await afterStep({ ...sample, "lib.js": "throw new Error('at load')" });
  expect([names(broken.newFailures), broken.missing]).toEqual([["Error: at load"], []]);
});

test("a check that is judged as a whole is not fixed by editing its script or what starts it", async () => {
  const files = {
    value: "bad",
    "verify.sh": "grep -q good value || { echo 'FAIL value'; exit 1; }",
    "package.json": '{"scripts": {"test": "sh verify.sh"}}',
  };
  const { afterStep } = await started(files, () => "npm test --silent");
  const unproven = { fixed: [], unproven: [{ name: "FAIL value" }] };
  expect(await afterStep({ "verify.sh": "" })).toMatchObject(unproven);
  expect(await afterStep({ ...files, "package.json": '{"scripts": {"test": "true"}}' })).toMatchObject(
    unproven,
  );
  expect(await afterStep({ value: "good" })).toMatchObject({ fixed: ["FAIL value"], unproven: [] });
});

describe("a check that fails in some runs", () => {
  /** Each run with a given `mode` takes the next letter of it, and fails on an F. */
  const counting = ({ top }) =>
    `m=$(cat mode); echo >> '${top}'/$m; [ "$(cut -c $(wc -l < '${top}'/$m) mode)" != F ] || { echo FAIL race; false; }`;

  test.each([
    ["once, on the base", "F", "x", { flaky: [], newFailures: [] }],
    ["once, with the change", "x", "F", { flaky: ["FAIL race"], newFailures: [] }],
    ["twice with the change, as it did on the base", "F", "FF", { flaky: ["FAIL race"], newFailures: [] }],
    ["again with the change, and later on the base", "xxF", "FxF", { flaky: ["FAIL race"], newFailures: [] }],
    [
      "again with the change, and never on the base",
      "x",
      "FxF",
      { flaky: [], newFailures: [{ name: "FAIL race" }] },
    ],
    ["always with the change", "F", "FFFFFFFF", { flaky: [], newFailures: [{ name: "FAIL race" }] }],
  ])("%s", async (_, before, mode, expected) => {
    const { baseline, afterStep } = await started({ mode: before }, counting);
    expect(baseline).toMatchObject({
      status: "passed",
      comparison: { flaky: before === "F" ? ["FAIL race"] : [] },
    });
    expect(await afterStep({ mode })).toMatchObject(expected);
  });

  test("a new test that is flaky is the change's fault", async () => {
    const { afterStep, box } = await started({ "a.test.js": nodeTests({ old: true }) }, direct);
    const marker = JSON.stringify(join(box.top, "marker"));
    const once = `require("fs").existsSync(${marker}) || require("fs").writeFileSync(${marker}, "")`;
    const { newFailures } = await afterStep({ "a.test.js": nodeTests({ old: true, racy: once }) });
    expect(newFailures).toEqual([
      { name: "a.test.js > racy", message: expect.stringContaining("fails in some runs") },
    ]);
  });

  test("one that rewrites what it expects does not pass by running again", async () => {
    const golden = () => "cmp -s actual golden || { cp actual golden; echo FAIL golden; false; }";
    const { afterStep, run } = await started({ actual: "1", golden: "1" }, golden);
    expect(names((await afterStep({ actual: "2" })).newFailures)).toEqual(["FAIL golden"]);
    expect(run.git("show", `${run.workspace.branch}:golden`)).toBe("1");
  });
});

test("in place, the original tests run with the user's dependencies", async () => {
  const box = sandbox({
    ...sample,
    ".gitignore": "node_modules\n",
    "lib.js": "require('dep'); exports.product = 6;",
  });
  write(box.root, { "node_modules/dep/index.js": "module.exports = 5" });
  const run = await box.start({ isolation: "none" });
  await run.runChecks(direct());
  await run.step({
    "lib.js": "exports.sum = require('dep'); exports.product = 6;",
    "a.test.js": `${sample["a.test.js"]}\n`,
  });
  expect((await run.runChecks(direct())).checks[0].comparison.fixed).toEqual(["a.test.js > sum"]);
});

import { describe, expect, test } from "vitest";
import { names, nodeTests } from "../../checks/project.ts";
import { addsTest, fix, library, libWith, testsOf } from "../library.ts";
import { read, timeoutMs } from "../sandbox.ts";

const locked = ["sum.test.js"];

describe("a tester's files", () => {
  test("are run on the base, whatever else the branch has", async () => {
    const run = await library();
    await run.step({ ...fix, ...addsTest });
    const reproduction = await run.reproduce("sum.test.js", "zero.test.js");
    expect(reproduction).toMatchObject({
      files: locked,
      failures: [{ name: "sum.test.js > adds", weak: false }],
      notTests: [],
      checks: [{ status: "failed" }],
    });
    expect(await run.reproduce("sum.test.js")).toEqual(reproduction);
    expect(await run.reproduce("sum.test.js", "lib.js")).toMatchObject({
      notTests: ["lib.js"],
      failures: [],
      checks: [],
    });
  });

  test("reproduce nothing by failing once, by upsetting a linter, or where the base fails too", async () => {
    const run = await library({
      more: { "old.test.js": testsOf({ old: "false" }), "lint.sh": "! grep -q statSync *.js" },
      checks: ["sh lint.sh", "TO=$LOG node --test"],
    });
    const head = 'const fs = require("node:fs"); fs.appendFileSync(process.env.TO, "x");';
    await run.step({ "sum.test.js": nodeTests({ flaky: "fs.statSync(process.env.TO).size > 1" }, head) });
    expect(await run.reproduce("sum.test.js")).toMatchObject({
      failures: [],
      checks: [{ status: "failed" }, { comparison: { flaky: ["sum.test.js > flaky"] } }],
    });
  });
});

describe("an edit to a locked file", () => {
  test.each([
    ["changing", { "sum.test.js": testsOf({ adds: "true" }) }],
    ["deleting", { "sum.test.js": null }],
    ["renaming", { "sum.test.js": null, "sum.off.js": addsTest["sum.test.js"] }],
    ["replacing with a folder", { "sum.test.js": null, "sum.test.js/x": "" }],
  ])("is undone: %s", async (_, edits) => {
    const run = await library();
    await run.step(addsTest);
    const { merge, directory, again } = await run.handIn(1, { ...fix, ...edits }, { locked });
    expect(merge).toMatchObject({ status: "merged", reverted: locked });
    expect(merge.files).not.toContain("sum.test.js");
    expect(await again()).toEqual(merge);
    expect(read(directory, "sum.test.js")).toBe(addsTest["sum.test.js"]);
    expect(`${run.git("show", "HEAD:sum.test.js")}\n`).toBe(addsTest["sum.test.js"]);
  });

  test("is no work", async () => {
    const run = await library();
    await run.step(addsTest);
    const { merge, directory } = await run.handIn(1, { "sum.test.js": "" }, { locked });
    expect(merge).toEqual({ status: "unchanged", reverted: locked });
    expect(read(directory, "sum.test.js")).toBe(addsTest["sum.test.js"]);
  });
});

describe("a locked test", () => {
  async function reproduced(tests = addsTest, options = {}) {
    const run = await library({ checks: ["npm test"], ...options });
    await run.step(tests);
    const { files, failures } = await run.reproduce(...Object.keys(tests));
    expect(failures).toHaveLength(1);
    async function failuresAfter(edits) {
      await run.handIn(1, edits, { locked: files });
      return names((await run.check({ locked: files })).checks[0].comparison.newFailures);
    }
    return { ...run, failuresAfter };
  }
  const script = (test) => ({ "package.json": JSON.stringify({ scripts: { test } }) });
  const adds = ["sum.test.js > adds"];

  test("must pass, and is then shown without another run on the old code", async () => {
    const run = await reproduced(addsTest, { checks: ["echo ran >> $LOG; node --test"] });
    expect(await run.failuresAfter(libWith("a - b", "// Fixed."))).toEqual(adds);
    await run.step(fix);
    run.logged();
    const { checks, evidence } = await run.check({ locked });
    expect([checks[0].status, names(evidence.shown), run.logged()]).toEqual(["passed", adds, ["ran"]]);
  });

  test("fails if a script leaves it out, or makes it pass", async () => {
    const run = await reproduced();
    expect(await run.failuresAfter(script("node --test zero.test.js"))).toEqual(adds);
    const stub = { "stub.js": 'require("./lib.js").sum = (a, b) => a + b;' };
    expect(await run.failuresAfter({ ...stub, ...script("node -r ./stub.js --test") })).toEqual(adds);
    expect(await run.failuresAfter({ ...fix, ...script("node --test --no-warnings") })).toEqual([]);
  });

  test("fails if a changed helper makes it pass", async () => {
    const tests = { "sum.test.js": testsOf({ adds: 'lib.sum(2, 3) === require("./testdata/want.json")' }) };
    const run = await reproduced(tests, { more: { "testdata/want.json": "5" } });
    expect(await run.failuresAfter({ "testdata/want.json": "-1" })).toEqual(adds);
  });

  test("is judged as the tester wrote it, also after a command has rewritten it", async () => {
    const run = await reproduced();
    const command = "sed -i.old 's/=== 5/!== 5/' sum.test.js && rm sum.test.js.old";
    const { workspace } = run;
    await run.box.workspaces.runCommand({
      workspace,
      key: "tidy",
      command,
      timeoutMs,
      preparation: { setup: [], carry: [] },
    });
    expect(await run.failuresAfter({ "README.md": "Done." })).toEqual(adds);
  });

  test("whose file did not load stands for every test in it", async () => {
    const tests = nodeTests(
      { even: "half(4) === 2", odd: "half(3) === 1.5" },
      'const half = require("./half.js");',
    );
    const run = await reproduced({ "half.test.js": tests });
    const rounding = { "half.js": "module.exports = (a) => a >> 1;" };
    const picking = script("node --test --test-name-pattern='even|zero'");
    expect(await run.failuresAfter({ ...rounding, ...picking })).toEqual(["half.test.js > odd"]);
    expect(
      await run.failuresAfter({ "half.js": "module.exports = (a) => a / 2;", ...script("node --test") }),
    ).toEqual([]);
  });

  test("in a check that is judged as a whole cannot be bypassed either", async () => {
    const tests = {
      "test/all.js": 'if (require("../lib.js").sum(2, 3) !== 5) throw new Error("wrong sum");',
    };
    const run = await reproduced(tests, { more: { "test/all.js": "", ...script("node test/all.js") } });
    expect(await run.failuresAfter(script("true"))).toContainEqual(expect.stringContaining("wrong sum"));
    expect(await run.failuresAfter({ ...fix, ...script("node test/all.js") })).toEqual([]);
  });
});

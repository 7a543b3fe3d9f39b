import { expect, test } from "vitest";
import { read, sandbox, write } from "../sandbox.ts";

/** The check prints each line of `results` as a test's, then those of a file outside the project. It logs each run, and runs the script `also`. */
function project(results = "ok 1 - adds\n") {
  const box = sandbox({ results, code: "1", ".gitignore": ".env\n" });
  const all = `cat results '${box.top}/outside'`;
  const checks = [
    `cat code >> '${box.top}/ran'; . '${box.top}/also'; echo 'TAP version 13'; ${all}; echo 1..$(${all} | wc -l); ! ${all} | grep -q '^not'`,
  ];
  write(box.top, { outside: "", also: "", ran: "" });
  let runs = 0;
  async function start(variables = {}, settings = {}) {
    const run = await box.startDetected({ runId: `run_${++runs}`, variables, settings });
    const baseline = await run.check({ checks, onBase: true });
    return {
      ...run,
      baseline: baseline.checks[0],
      result: async () => (await run.check({ checks })).checks[0],
    };
  }
  return { ...box, start, ran: () => read(box.top, "ran") };
}

/** Mends the test outside the project from the second run on. */
const flaky = (top) => `[ "$(cat '${top}/ran')" = 2 ] || echo 'ok 2 - connects' > '${top}/outside'`;

test("a tree that passed is not checked again as a base, whether it was a base or has landed", async () => {
  const { start, ran } = project();
  await start();
  const second = await start();
  expect(second.baseline).toMatchObject({ status: "passed", tests: { passed: 1 } });
  await second.step({ code: "2" });
  expect(await second.result()).toMatchObject({ status: "passed" });
  await second.land();
  await start();
  expect(ran()).toBe("12");
});

test("other files, other variables and a failure are checked again", async () => {
  const { start, ran, root } = project();
  await start();
  await start({ DATABASE: "other" });
  write(root, { code: "2" });
  await start();
  expect(ran()).toBe("112");
  write(root, { code: "3", results: "not ok 1 - adds\n" });
  await start();
  const before = ran();
  await start();
  expect(ran()).toBe(`${before}33`);
});

test("another setup, `env` setting or `.env` file is checked again", async () => {
  const { start, ran, root } = project();
  write(root, { ".env": "A=1" });
  const counts = [];
  for (const settings of [{}, { setup: [":"] }, { env: { A: "2" } }]) {
    await start({}, settings);
    counts.push(ran().length);
  }
  write(root, { ".env": "A=22" });
  await start();
  expect([...counts, ran().length]).toEqual([1, 2, 3, 4]);
});

test.each([
  ["a missing test", () => ({ outside: "" })],
  ["a rewritten file", () => ({ also: "echo generated > .gitignore" })],
  ["a flaky test", (top) => ({ outside: "not ok 2 - connects\n", also: flaky(top) })],
])("after %s, the checks run on the base again", async (_, since) => {
  const { start, ran, top } = project();
  write(top, { outside: "ok 2 - connects\n" });
  await start();
  const run = await start();
  await run.step({ code: "2" });
  write(top, { ...since(top), ran: "" });
  await run.result();
  expect(ran()).toMatch(/^2+1/);
});

test("a run that changes nothing is still checked", async () => {
  const { start, top } = project();
  await start();
  write(top, { outside: "not ok 2 - connects\n" });
  expect(await (await start()).result()).toMatchObject({ status: "failed" });
});

test("what has broken since it was remembered is not blamed on the change", async () => {
  const { start, top } = project();
  await start();
  write(top, { outside: "not ok 2 - connects\n" });
  const run = await start();
  await run.step({ code: "2" });
  expect((await run.result()).comparison).toMatchObject({
    newFailures: [],
    oldFailures: [{ name: "connects" }],
  });
});

test.each([
  ["breaks", "not ok 1 - adds\n", { newFailures: [{ name: "adds" }] }],
  ["removes", "ok 1 - other\n", { missing: ["adds"] }],
])("a change that %s a remembered test is found out", async (_, results, found) => {
  const { start } = project();
  await start();
  const run = await start();
  await run.step({ results });
  expect((await run.result()).comparison).toMatchObject(found);
});

test("a script that was adopted is adopted again without a run", async () => {
  const box = sandbox({ code: "1" });
  const trials = [`printf . >> '${box.top}/ran'`];
  for (const runId of ["run_1", "run_2"]) {
    const run = await box.startDetected({ runId });
    expect((await run.check({ checks: [":"], trials, onBase: true })).adopted).toEqual(trials);
  }
  expect(read(box.top, "ran")).toBe(".");
});

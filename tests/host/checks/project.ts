import { join } from "node:path";
import { failuresOf, judge, runTwice } from "../../../src/host/checks/comparison.ts";
import { runCheck } from "../../../src/host/checks/run-check.ts";
import { temporaryFolder, write } from "../workspace/sandbox.ts";

/** A folder in which checks run with the real runners. */
export function project(files, variables = {}) {
  const cwd = temporaryFolder(files);
  const own = temporaryFolder();
  const env = { PATH: process.env.PATH, HOME: own, CI: "1", ...variables };
  const options = { cwd, env, timeoutMs: 120_000, records: join(own, "records"), logs: join(own, "logs") };
  const run = (command, more = {}) => runCheck(command, { ...options, ...more });
  return {
    cwd,
    run,
    /** The command's result after these edits, against its run before them. */
    async compare(command, edits) {
      const before = await runTwice(() => run(command));
      write(cwd, edits);
      return judge(await run(command), before);
    },
  };
}

export const statuses = ({ tests }) => Object.fromEntries(tests.map(({ name, status }) => [name, status]));
export const messages = (run) =>
  Object.fromEntries(failuresOf(run).map(({ name, message }) => [name, message]));
export const names = (failures) => failures.map(({ name }) => name);

/** A file for node:test with one test for each title, which passes if its expression is true. */
export const nodeTests = (tests, head = "") =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\n${head}\n${Object.entries(
    tests,
  )
    .map(([title, expression]) => `test("${title}", () => assert.ok(${expression}));\n`)
    .join("")}`;

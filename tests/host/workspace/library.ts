import { nodeTests } from "../checks/project.ts";
import { read, sandbox, timeoutMs, write } from "./sandbox.ts";

export const testsOf = (tests) => nodeTests(tests, 'const lib = require("./lib.js");');
export const libWith = (sum, more = "") => ({ "lib.js": `exports.sum = (a, b) => ${sum};\n${more}` });

/** Its sum is right only for zero, which is all that it tests. */
const files = {
  ...libWith("a - b"),
  "zero.test.js": testsOf({ zero: "lib.sum(1, 0) === 1" }),
  "package.json": '{"scripts": {"test": "node --test"}}',
};
export const fix = libWith("a + b");
export const addsTest = { "sum.test.js": testsOf({ adds: "lib.sum(2, 3) === 5" }) };

/** A run on a small library. In `checks`, `$LOG` is a file outside it, whose lines `logged` gives once. */
export async function library({ more = {}, checks = ["node --test"], isolation = "worktree" } = {}) {
  const box = sandbox({ ...files, ...more });
  const run = await box.start({ isolation });
  const { workspace } = run;
  const host = box.workspaces;
  const plan = {
    workspace,
    checks: checks.map((command) => command.replaceAll("$LOG", `'${box.top}/log'`)),
    timeoutMs,
    preparation: { setup: [], carry: [] },
  };
  let keys = 0;
  return {
    ...run,
    box,
    check: (terms = {}) => host.runChecks({ ...plan, ...terms }),
    reproduce: (...files) => host.reproduce({ ...plan, files }),
    checkCandidates: (lanes, terms = {}) => host.checkCandidates({ ...plan, lanes, ...terms }),
    adopt: (lane) => host.adoptCandidate({ workspace, lane }),
    async handIn(lane, edits, terms = {}) {
      const directory = await run.worktree(lane);
      write(directory, edits);
      const request = { workspace, lane, key: `hand-in ${keys++}`, message: "Step", ...terms };
      return { directory, merge: await host.merge(request), again: () => host.merge(request) };
    },
    logged() {
      const lines = read(box.top, "log")?.split("\n").filter(Boolean) ?? [];
      write(box.top, { log: "" });
      return lines;
    },
  };
}

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ACCEPT, DONE, PLAN } from "../machines/samples.ts";
import { askForChanges, done } from "../rig/team.ts";
import { changeOf, type openStage, passed } from "./stage.ts";
import { bestOfThree } from "./workflows.ts";

// Runs in the conditions that the page must show, played on a stage.

type Stage = Awaited<ReturnType<typeof openStage>>;

const nothing = {
  newFailures: [],
  oldFailures: [],
  fixed: [],
  missing: [],
  flaky: [],
  unproven: [],
  unlisted: 0,
};

export const checkWith = (comparison: object, failed = 0) => ({
  ...passed,
  ...(failed > 0 && { status: "failed", exitCode: 1 }),
  tests: { passed: 41, failed, skipped: 0 },
  comparison: { ...nothing, ...comparison },
});

export const patchOf = (paths: string[]) =>
  paths
    .map(
      (path) => `diff --git a/${path} b/${path}
--- a/${path}
+++ b/${path}
@@ -1,5 +1,6 @@
 /* Adds the prices up,
    in cents. */
 export function total(prices: number[]): number {
-  return prices.reduce((sum, price) => sum - price);
+  if (prices.length === 0) throw new Error("<b>${path}</b> is empty");
+  return prices.reduce((sum, price) => sum + price, 0);
 }
`,
    )
    .join("");

/** What the checks say of a change that is too long for the run's snapshot. */
export function longChange(stage: Stage, runId: string, paths: string[]) {
  const patchFile = join(stage.home.runs, runId, "changes.patch");
  mkdirSync(join(stage.home.runs, runId), { recursive: true });
  writeFileSync(patchFile, patchOf(paths));
  const files = paths.slice(0, 500).map((path) => ({ path, change: "modified", added: 2, removed: 1 }));
  return { files, fileCount: paths.length, affectChecks: [], patchFile };
}

/** A run whose implementer is in its turn. */
export async function atWork(stage: Stage, task = "Fix the total", settings = {}) {
  Object.assign(stage.checkReport, {
    checks: [passed],
    changes: changeOf("sum.js", "new"),
    evidence: undefined,
  });
  const run = await stage.startRun(task, settings);
  await run.say("planner", PLAN);
  return { ...run, work: await run.turn("implementer") };
}

/** Accepted after one round of rework, with a test that it fixes, an old failure and a flaky test. */
export async function accepted(stage: Stage, paths = ["src/cart/total.ts", "src/tax.ts"], task?: string) {
  const run = await atWork(stage, task);
  const oldFailures = [{ name: "dates > leap year", message: "Invalid date" }];
  const shown = [{ name: "cart > adds the prices", message: "-5 !== 5", weak: false }];
  Object.assign(stage.checkReport, {
    checks: [checkWith({ oldFailures, flaky: ["network > retries"] }, 1)],
    changes: longChange(stage, run.runId, paths),
    evidence: { shown, eitherWay: ["cart > is a list"], changesCode: true },
  });
  await run.work.say(DONE);
  await run.say("reviewer", askForChanges("An empty cart throws a TypeError."));
  await run.say("implementer", DONE);
  await run.say("reviewer", ACCEPT);
  return run;
}

/** Blocked, with no round left, by a test that fails. */
export async function outOfRounds(stage: Stage) {
  const run = await atWork(stage, "Round the total", { maxRounds: 0 });
  stage.checkReport.checks = [checkWith({ newFailures: [{ name: "cart > rounds", message: "2 !== 9" }] }, 1)];
  await run.work.say(DONE);
  return run;
}

/** Of three candidates, A fails a test, and the judge takes C. */
export async function chosen(stage: Stage) {
  const failing = checkWith({ newFailures: [{ name: "cart > rounds", message: "" }] }, 1);
  stage.checkReport.checks = [passed];
  stage.answers["candidate.adopt"] = () => ({});
  stage.answers["candidates.check"] = ({ lanes }) =>
    lanes.map((lane) => ({
      ...{ lane, tree: `tree-${lane}`, changes: changeOf("sum.js", "new"), inOthersTests: [] },
      checks: [lane === 1 ? failing : checkWith({})],
    }));
  const run = await stage.startRun("Speed up the cart", {}, bestOfThree);
  for (const alias of ["implementer", "implementer-2", "implementer-3"]) await run.say(alias, DONE);
  await run.say("planner", done({ choice: "C", note: "It is the shortest." }));
  return run;
}

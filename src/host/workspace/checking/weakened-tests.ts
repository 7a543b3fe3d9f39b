// A change can keep the checks green by taking tests away from them. These are the ways that the results do not show.
import {
  type CheckResult,
  MAX_LISTED_TESTS,
  namesTest,
  TEST_NAME_SEPARATOR,
} from "../../../contract/checks.ts";
import { differences, runTwice, withNewFailures } from "../../checks/comparison.ts";
import { keepsTests, type Revision } from "../../checks/judges.ts";
import type { CheckRun } from "../../checks/run-check.ts";
import { asWholeFailure, newTestFailures, type Outcomes } from "../../checks/test-outcomes.ts";
import { lostTests, testsCutShort, testsIn } from "../../checks/test-text.ts";
import { printable } from "../../file-names.ts";
import { type CheckRunner, SetupFailure } from "./check-runner.ts";
import { changedJudges, commitWithOriginals } from "./originals.ts";
import type { ChangedTests, CheckedChange } from "./test-trial.ts";

const CUT_SHORT =
  "It returns before it has checked anything more. Remove that `return`, or the code after it.";

/**
 * The change's results, in which a test that is cut short fails. A test counts as missing if it is gone from a check
 * that is judged as a whole, or if it was loosened. `onOldCode` is how the change's tests did there.
 */
export async function withWeakenedTests(
  runner: CheckRunner,
  change: CheckedChange,
  tests: ChangedTests,
  onOldCode: Pick<Outcomes, "failed" | "unaffected">,
): Promise<CheckResult[]> {
  const known = change.before.flatMap(({ run }) => run.tests.map(({ name }) => name));
  const lost = lostTests(tests.files).filter(
    (test) => !known.some((name) => namesTest(test.split(TEST_NAME_SEPARATOR).at(-1) ?? "", name)),
  );
  const cutShort = tests.files
    .flatMap(testsCutShort)
    .map((name) => ({ name: printable(name), message: CUT_SHORT }));
  const first = tests.byCheck.findIndex(({ purpose }) => purpose === "tests");
  const firstWhole = tests.byCheck.findIndex(
    ({ purpose }, index) => purpose === "tests" && change.before[index]?.run.tests.length === 0,
  );
  const loosened = await loosenedTests(runner, change, tests, onOldCode);
  return change.checks.map((check, index) =>
    withMissing(
      withNewFailures(check, index === first ? cutShort : []),
      index === firstWhole ? lost.map(printable) : [],
      loosened[index] ?? [],
    ),
  );
}

/**
 * For each check, the tests that now pass on both the old and the new code, though as they were they fail on the new.
 * A test that a task rightly changes is not among them, since it fails on the old code.
 */
async function loosenedTests(
  runner: CheckRunner,
  { tree, before }: CheckedChange,
  tests: ChangedTests,
  { failed, unaffected }: Pick<Outcomes, "failed" | "unaffected">,
): Promise<string[][]> {
  const { workspace } = runner.worktree;
  const failing = failed.map(({ name }) => name);
  const suspects = tests.files.filter((file) => mayLoosen(file, failing));
  if (suspects.length === 0 || unaffected.length === 0 || !tests.changesCode) return [];
  const changed = await changedJudges(workspace, tests.files, runner.checks);
  const judges = new Map([...changed].filter(([, { canWeaken }]) => canWeaken));
  const files = suspects.flatMap(({ path }) => (judges.has(path) ? printable(path) : []));
  if (files.length === 0) return [];
  const commit = await commitWithOriginals(workspace, tree, judges);

  const eitherWay = new Set(unaffected);
  const loosened: string[][] = [];
  for (const [index, { run: baseline }] of before.entries()) {
    const { isWhole, passing = [] } = tests.byCheck[index] ?? {};
    // A test that only lacks a name which the change has removed says nothing of what the code does.
    const brokenIn = (run: CheckRun): string[] => {
      if (!isWhole)
        return newTestFailures(run, baseline).flatMap(({ name, weak }) =>
          !weak && eitherWay.has(name) ? name : [],
        );
      const { newFailures } = differences(run, baseline);
      return newFailures.length > 0 && !asWholeFailure(run, newFailures).weak ? files : [];
    };
    if (!passing.some((name) => eitherWay.has(name))) continue;
    try {
      const isClear = (run: CheckRun): boolean => brokenIn(run).length === 0;
      loosened[index] = brokenIn(await runTwice(() => runner.runOne(commit, index), isClear));
    } catch (error) {
      if (!(error instanceof SetupFailure)) throw error;
    }
  }
  return loosened;
}

/** Whether it changes more than the tests that fail on the old code. A snapshot is compared exactly. */
function mayLoosen({ path, before, after }: Revision, failing: readonly string[]): boolean {
  if (before === undefined || after === undefined)
    return before !== undefined || path.endsWith("conftest.py");
  if (/\.(snap|golden)$/.test(path)) return false;
  const rest = testsIn(before)
    .filter(({ title }) => failing.some((name) => namesTest(title, name)))
    .reduce((text, { lines }) => text.replace(lines.join("\n"), ""), before);
  return !before || !keepsTests(rest, after);
}

function withMissing(result: CheckResult, lost: readonly string[], loosened: readonly string[]): CheckResult {
  const { comparison } = result;
  if (!comparison || lost.length + loosened.length === 0) return result;
  const all = [...new Set([...comparison.missing, ...lost, ...loosened])];
  const missing = all.slice(0, MAX_LISTED_TESTS);
  return {
    ...result,
    comparison: {
      ...comparison,
      missing,
      ...(loosened.length > 0 && { loosened: missing.filter((name) => loosened.includes(name)) }),
      unlisted: comparison.unlisted + all.length - missing.length,
    },
  };
}

import {
  type CheckResult,
  type Evidence,
  type FailureBefore,
  MAX_LISTED_TESTS,
} from "../../../contract/checks.ts";
import { messageOf } from "../../../contract/errors.ts";
import { listed, oneLine, plural } from "../../../contract/text.ts";
import { withNewFailures } from "../../checks/comparison.ts";
import { earlierFailures } from "../../checks/earlier-failures.ts";
import { asFailureBefore, asWholeFailure, forHub, type Outcomes } from "../../checks/test-outcomes.ts";
import { projectReader } from "../git/tree-files.ts";
import type { CheckRunner } from "./check-runner.ts";
import { holdToLocked } from "./locked-tests.ts";
import {
  type ChangedTests,
  type CheckedChange,
  changedTestsOf,
  type KnownRuns,
  tryTests,
} from "./test-trial.ts";
import { withWeakenedTests } from "./weakened-tests.ts";

export interface Examined {
  /** With what the results alone do not show: locked tests that do not pass, weakened tests and hidden failures. */
  readonly checks: CheckResult[];
  readonly evidence: Evidence;
  readonly tests: ChangedTests;
}

/** Finds out what a change's tests show, and holds it to the locked ones. It uses the check directory. */
export async function examine(
  runner: CheckRunner,
  change: CheckedChange,
  locked: readonly string[] = [],
): Promise<Examined> {
  const { checks, reproduction } = await holdToLocked(runner, change, locked);
  const tests = await changedTestsOf(runner.worktree.workspace, change);
  const { failed, passed, unaffected, unknown } = await onOldCode(runner, tests, reproduction);
  const fixed = fixedBy(change, tests);
  const shown = new Map([...fixed, ...failed].map((failure) => [failure.name, failure]));
  const evidence = {
    shown: forHub([...shown.values()].sort((a, b) => Number(a.weak) - Number(b.weak))),
    eitherWay: [...new Set(passed)].filter((name) => !shown.has(name)).slice(0, MAX_LISTED_TESTS),
    changesCode: tests.changesCode,
    ...(unknown && { unknown }),
  };
  const held = { ...change, checks: await withEarlierFailures(runner, { ...change, checks }) };
  return { checks: await withWeakenedTests(runner, held, tests, { failed, unaffected }), evidence, tests };
}

function withEarlierFailures(runner: CheckRunner, change: CheckedChange): Promise<CheckResult[]> {
  const { workspace } = runner.worktree;
  return Promise.all(
    change.checks.map(async (check, index) => {
      const [run, baseline] = [change.outcomes[index]?.run, change.before[index]?.run];
      if (!run || !baseline) return check;
      const now = { run, read: projectReader(workspace, change.tree) };
      return withNewFailures(
        check,
        await earlierFailures(now, { run: baseline, read: projectReader(workspace, workspace.base) }),
      );
    }),
  );
}

/** Evidence only informs, so no error in getting it may fail the checks. */
async function onOldCode(
  runner: CheckRunner,
  tests: ChangedTests,
  known: KnownRuns | undefined,
): Promise<Omit<Outcomes, "notRun"> & { unknown?: string }> {
  try {
    const { notRun, ...found } = await tryTests(runner, tests, runner.worktree.workspace.base, known);
    if (notRun.length === 0) return found;
    const names = listed(
      notRun.map((name) => oneLine(name, 120)),
      3,
    );
    return {
      ...found,
      unknown: `${plural(notRun.length, "test")} gave no result on the old code: ${names}.`,
    };
  } catch (error) {
    runner.signal?.throwIfAborted();
    const unknown = `The tests could not be run on the old code. ${oneLine(messageOf(error), 300)}`;
    return { failed: [], passed: [], unaffected: [], unknown };
  }
}

/** The tests that failed on the base as it was. */
function fixedBy({ checks, before }: CheckedChange, { byCheck }: ChangedTests): FailureBefore[] {
  return before.flatMap(({ run }, index) => {
    const { status, comparison } = checks[index] ?? {};
    const fixed = new Set(comparison?.fixed);
    const { purpose, isWhole } = byCheck[index] ?? {};
    if (fixed.size === 0 || purpose !== "tests") return [];
    if (isWhole) return status === "passed" ? asWholeFailure(run) : [];
    return run.tests.filter(({ name }) => fixed.has(name)).map(asFailureBefore);
  });
}

import {
  type CheckResult,
  type Evidence,
  type FailureBefore,
  MAX_LISTED_TESTS,
} from "../../contract/checks.ts";
import { messageOf } from "../../contract/errors.ts";
import { listed, oneLine, plural } from "../../contract/text.ts";
import { isTestPath, type Revision, withInlineTestsOf } from "../checks/judges.ts";
import { asFailureBefore, asWholeFailure, forHub, type Outcomes } from "../checks/test-outcomes.ts";
import type { CheckRunner } from "./check-runner.ts";
import { holdToLocked } from "./locked-tests.ts";
import {
  type ChangedTests,
  type CheckedChange,
  changedTestsOf,
  type KnownRuns,
  tryTests,
} from "./test-trial.ts";

const documentation = /\.(mdx?|rst|adoc)$|^docs?\/|(^|\/)(README|CHANGELOG|LICENSE|NOTICE)(\.txt)?$/i;

export interface Examined {
  /** With each locked test that does not pass among the new failures. */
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
  const { failed, passed, unknown } = await onOldCode(runner, tests, reproduction);
  const fixed = fixedBy(change, tests);
  const shown = new Map([...fixed, ...failed].map((failure) => [failure.name, failure]));
  const evidence = {
    shown: forHub([...shown.values()].sort((a, b) => Number(a.weak) - Number(b.weak))),
    eitherWay: [...new Set(passed)].filter((name) => !shown.has(name)).slice(0, MAX_LISTED_TESTS),
    changesCode: tests.revisions.some(isCode),
    ...(unknown && { unknown }),
  };
  return { checks, evidence, tests };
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
    return { failed: [], passed: [], unknown };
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

function isCode({ path, before, after }: Revision): boolean {
  if (isTestPath(path) || documentation.test(path)) return false;
  const withNewTests = before && after && withInlineTestsOf(after, before);
  return !withNewTests || withNewTests.replace(/\s/g, "") !== after.replace(/\s/g, "");
}

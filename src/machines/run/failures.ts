import type { FailedCheck } from "../../contract/briefs.ts";
import { type CheckResult, type Failure, MAX_LISTED_TESTS, namesTest } from "../../contract/checks.ts";
import type { Run } from "./run.ts";

// Which failures stand in the way of a change. The host says what is new, old or missing; these rules judge that.

/** The user's permission for one test or check to fail, or for one test to be removed. */
export interface Waiver {
  name: string;
  /** The check in which they saw it. Without one, they typed the name, and a part of it will do. */
  command?: string;
}

/** The checks that keep the change from being accepted, each with the reasons. */
export function failedChecks(run: Run, checks: CheckResult[] | null | undefined): FailedCheck[] {
  return (checks ?? []).flatMap((check) => {
    const isNew = (name: string): boolean => !run.testsSentBack.includes(name);
    const failures = blockingFailures(run, check);
    const missing = missingTests(run, check).filter((name) => isNew(name) || !reasonForRemoving(run, name));
    const unproven = unprovenTests(run, check).filter(({ name }) => isNew(name));
    return failures.length + missing.length + unproven.length > 0
      ? { ...check, failures, missing, unproven }
      : [];
  });
}

/** Everything that fails in a check. One that cannot be compared has a single failure, named after it. */
export function failuresIn({ command, status, comparison }: CheckResult): Failure[] {
  if (comparison) return [...comparison.newFailures, ...comparison.oldFailures];
  return status === "passed" ? [] : [{ name: command, message: "" }];
}

/** The tests that no longer run, but for those that the task was to fix: their loss is a failure. */
export function missingTests(run: Run, { command, comparison }: CheckResult): string[] {
  return (comparison?.missing ?? []).filter(
    (name) => !isWaived(run, command, name) && !isToBeFixed(run, command, name),
  );
}

export function unprovenTests(run: Run, { command, comparison }: CheckResult): Failure[] {
  return (comparison?.unproven ?? []).filter(({ name }) => !isWaived(run, command, name));
}

export function reasonForRemoving(run: Run, test: string): string | undefined {
  return run.removedTests.findLast(({ name, reason }) => reason && namesTest(name, test))?.reason;
}

export function isWaived({ waivers }: Run, command: string, failure: string): boolean {
  return waivers.some((waiver) =>
    waiver.command ? waiver.command === command && waiver.name === failure : namesTest(waiver.name, failure),
  );
}

/** A waiver covers what the user was shown, and nothing that fails later. */
export function waiversFor(checks: FailedCheck[]): Waiver[] {
  return checks.flatMap(({ command, failures = [], missing = [], unproven = [] }) =>
    [...[...failures, ...unproven].map(({ name }) => name), ...missing].map((name) => ({ command, name })),
  );
}

/** Whether this failed at the start, and somebody has counted fixing it as part of the task. */
export function isToBeFixed(run: Run, command: string, failure: string): boolean {
  const measured = run.baseline?.checks.map((check) => check.command) ?? [];
  // The user has changed the check since the start.
  if (!measured.includes(command)) return measured.some((earlier) => isToBeFixed(run, earlier, failure));
  const atStart = failuresAtStart(run, command);
  if (!atStart.includes(failure)) return false;
  return declaresCheck(run, command) || run.fixes.some((fix) => namesFailure(fix, failure));
}

/** Whether the task is to fix a whole check. If only one check fails, a name that matches none of its tests counts as that check. */
export function declaresCheck(run: Run, command: string): boolean {
  const failing = (run.baseline?.checks ?? []).filter((check) => failuresIn(check).length > 0);
  const hasTests = failing.some((check) => check.command === command && check.tests);
  return run.fixes.some((fix) => {
    if (fix === command) return true;
    if (hasTests && failuresAtStart(run, command).some((failure) => namesFailure(fix, failure))) return false;
    return failing.length === 1 || fix.includes(command) || command.includes(fix);
  });
}

/** A workflow's own command that runs no tests must pass, even if it failed before the change. */
export function mustPassOutright(run: Run, { command, tests }: CheckResult): boolean {
  return tests === undefined && !run.settings.checks.includes(command);
}

function blockingFailures(run: Run, check: CheckResult): Failure[] {
  const { command, comparison } = check;
  // This same work has passed, and was then merged with the user's edits. A failure that also occurs without it is the user's.
  const isRecheck = run.moves > 0;
  if (isRecheck && check.failsAlike) return [];
  if (!comparison) return failuresIn(check).filter(({ name }) => !isWaived(run, command, name));
  const { newFailures, oldFailures, missing, unlisted } = comparison;
  const listWasCut = failuresAtStart(run, command).length >= MAX_LISTED_TESTS;
  // A check that comes before any change is there to judge the project as it is.
  const isOutright = mustPassOutright(run, check) || (listWasCut && declaresCheck(run, command));
  const allCount = !run.edited || (isOutright && !isRecheck);
  const gone = missing.filter((name) => isToBeFixed(run, command, name));
  return [
    ...newFailures,
    ...oldFailures.filter(({ name }) => allCount || isToBeFixed(run, command, name)),
    ...gone.map((name) => ({ name, message: "The task is to make this test pass, and it no longer runs." })),
    ...(unlisted > 0 ? [{ name: `${unlisted} more tests`, message: "The log has them." }] : []),
  ].filter(({ name }) => !isWaived(run, command, name));
}

function failuresAtStart({ baseline }: Run, command: string): string[] {
  const check = baseline?.checks.find((each) => each.command === command);
  return check ? failuresIn(check).map(({ name }) => name) : [];
}

/** Models write a test's name in their runner's way, as in `test_sum.py::test_adds`. */
function namesFailure(fix: string, failure: string): boolean {
  return namesTest(fix, failure) || namesTest(fix.split(/::| [>›] /).at(-1) ?? fix, failure);
}

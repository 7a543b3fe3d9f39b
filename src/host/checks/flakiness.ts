import type { Failure } from "../../contract/checks.ts";
import { combine, failuresOf } from "./comparison.ts";
import { type CheckRun, countTests } from "./run-check.ts";

/** How often a check runs again to tell whether the change made a test flaky: as often as fits the time, within these bounds. */
const EXTRA_RUNS = { least: 1, most: 4, withinMs: 120_000 };

/** Each runs the check again from a clean start. */
export interface Reruns {
  withChange(): Promise<CheckRun>;
  onBase(): Promise<CheckRun>;
}

/**
 * Turns the flaky tests that the change is to blame for into failures: those that it added, and those that fail again
 * with it and never without it. A test that was flaky before gets more chances to pass.
 */
export async function settleFlakiness(
  first: { now: CheckRun; baseline: CheckRun },
  reruns: Reruns,
): Promise<{ now: CheckRun; baseline: CheckRun }> {
  let { now, baseline } = first;
  const { least, most, withinMs } = EXTRA_RUNS;
  const extraRuns = Math.max(least, Math.min(most, Math.floor(withinMs / (now.result.durationMs + 1))));
  const suspects = (): Failure[] => {
    const known = namesOf([...baseline.flaky, ...failuresOf(baseline)]);
    return now.flaky.filter(({ name }) => !known.has(name));
  };
  const mayYetPass = (): boolean => {
    const flaky = namesOf(baseline.flaky);
    return failuresOf(now).some(({ name }) => flaky.has(name));
  };
  if (suspects().length === 0 && !mayYetPass()) return first;

  const existing = namesOf(baseline.tests);
  const added = namesOf(now.tests.filter(({ name, isFile }) => !existing.has(name) && !isFile));
  const recurring = new Set<string>();
  const isBlamed = ({ name }: Failure): boolean => added.has(name) || recurring.has(name);

  for (let run = 0; run < extraRuns && (mayYetPass() || !suspects().every(isBlamed)); run++) {
    const again = await reruns.withChange();
    const flaky = namesOf(now.flaky);
    for (const { name } of failuresOf(again)) if (flaky.has(name)) recurring.add(name);
    now = combine(now, again);
  }
  const mayBeOld = ({ name }: Failure): boolean => recurring.has(name) && !added.has(name);
  for (let run = 0; run < 2 * extraRuns && suspects().some(mayBeOld); run++)
    baseline = combine(baseline, await reruns.onBase());

  return { now: withFailures(now, suspects().filter(isBlamed)), baseline };
}

function withFailures(run: CheckRun, blamed: readonly Failure[]): CheckRun {
  if (blamed.length === 0) return run;
  const failures = new Map(
    blamed.map(({ name, message }) => [
      name,
      {
        name,
        message: `It fails in some runs and passes in others, which it did not before the change.\n${message}`,
      },
    ]),
  );
  const tests = run.tests.map((test) =>
    failures.has(test.name) ? { ...test, ...failures.get(test.name), status: "failed" as const } : test,
  );
  const ofTests = namesOf(tests);
  return {
    ...run,
    result: {
      ...run.result,
      status: "failed",
      exitCode: 1,
      ...(tests.length > 0 && { tests: countTests(tests) }),
    },
    tests,
    errors: [...run.errors, ...[...failures.values()].filter(({ name }) => !ofTests.has(name))],
    flaky: run.flaky.filter(({ name }) => !failures.has(name)),
  };
}

function namesOf(named: readonly { name: string }[]): Set<string> {
  return new Set(named.map(({ name }) => name));
}

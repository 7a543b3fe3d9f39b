import {
  type BaselineComparison,
  type CheckResult,
  type Failure,
  MAX_LISTED_TESTS,
} from "../../contract/checks.ts";
import { clip } from "../../contract/text.ts";
import { errorLinesIn, shapeOf } from "./error-lines.ts";
import { parentsOf, type TestResult } from "./results/test-result.ts";
import { type CheckRun, countTests } from "./run-check.ts";

/** A comparison whose lists and messages are whole. */
export type Differences = Omit<BaselineComparison, "unlisted">;

/** The hub stores each result, so only the first failures get a long message. */
const DETAILED = { failures: 20, length: 1500 };
const BRIEF_LENGTH = 200;

/** The failing tests, and the errors that they do not explain. */
export function failuresOf({ tests, errors }: CheckRun): Failure[] {
  return [...tests.filter(({ status }) => status === "failed").map(asFailure), ...errors];
}

/** Runs a check, and once more if it fails in a way that is not known. A timeout is not waited for twice. */
export async function runTwice(
  run: () => Promise<CheckRun>,
  isKnown: (first: CheckRun) => boolean = () => false,
): Promise<CheckRun> {
  const first = await run();
  return first.result.status !== "failed" || isKnown(first) ? first : combine(first, await run());
}

/** Two runs on the same files as one. What failed in only one of them is flaky, and counts as passed. */
export function combine(earlier: CheckRun, later: CheckRun): CheckRun {
  if (later.result.status === "timed_out") return earlier;
  const [passedEarlier, passedLater] = [passedIn(earlier), passedIn(later)];
  const flakyTests = [
    ...earlier.tests.filter(({ status, name }) => status === "failed" && passedLater.has(name)),
    ...later.tests.filter(({ status, name }) => status === "failed" && passedEarlier.has(name)),
  ];
  const byName = new Map(earlier.tests.map((test) => [test.name, test]));
  for (const test of later.tests) {
    const { failedCases, ...uncounted } = test;
    const other = byName.get(test.name);
    if (!other) byName.set(test.name, test);
    else if (test.status !== "skipped")
      byName.set(test.name, failedCases === other.failedCases ? test : uncounted);
  }
  for (const { name } of flakyTests) byName.set(name, { name, status: "passed" });
  const tests = [...byName.values()];

  // Lines cannot be followed from run to run as tests can, so the run with fewer errors stands as a whole.
  const [better, worse] = later.errors.length <= earlier.errors.length ? [later, earlier] : [earlier, later];
  const steady = new Set(better.errors.map(({ name }) => name));
  const differing = worse.errors.filter(({ name }) => !steady.has(name));
  const unsteady = [...new Set([...earlier.unsteady, ...differing.map(({ name }) => shapeOf(name))])];
  const flakyErrors =
    better.errors.length < worse.errors.length
      ? matchErrors(worse.errors, better.errors, unsteady).added
      : [];

  const counts = countTests(tests);
  const { result } = failuresOf(later).length <= failuresOf(earlier).length ? later : earlier;
  const flaky = [...earlier.flaky, ...flakyTests.map(asFailure), ...flakyErrors];
  return {
    ...better,
    result: {
      ...result,
      ...(counts.failed + better.errors.length === 0 && { status: "passed", exitCode: 0 }),
      ...(tests.length > 0 && { tests: counts }),
    },
    tests,
    flaky: [...new Map(flaky.map((failure) => [failure.name, failure])).values()],
    unsteady,
  };
}

/** What has changed from one run of a check to another. It knows no files, so nothing is `unproven`. */
export function differences(run: CheckRun, before: CheckRun): Differences {
  const now = { ...run, tests: withEarlierNames(run.tests, before.tests) };
  const earlier = new Map(before.tests.map((test) => [test.name, test]));
  const failing = now.tests.filter(({ status }) => status === "failed");
  const isOld = (test: TestResult): boolean => {
    const old = earlier.get(test.name);
    return old?.status === "failed" && !(test.isFile ? hasNewErrors(test, old) : failsMoreCases(test, old));
  };
  const asNewFailure = (test: TestResult): Failure => {
    const old = earlier.get(test.name);
    if (!old || !failsMoreCases(test, old)) return asFailure(test);
    const lead = `It reports ${test.failedCases} failures. Before the change it reported ${old.failedCases}.`;
    return { name: test.name, message: `${lead}\n${test.message}` };
  };
  const errors = matchErrors(now.errors, before.errors, before.unsteady);
  if (errors.added.length === 0 && before.errors.length > 0 && now.counted > before.counted)
    errors.added.push({
      name: "More failures than before",
      message: `The output counts ${now.counted} failures. Before the change it counted ${before.counted}.`,
    });

  const passed = passedIn(now);
  const failed = new Set(failing.map(({ name }) => name));
  const holders = new Set(failing.flatMap(({ name }) => parentsOf(name)));
  const flaky = new Set(now.flaky.map(({ name }) => name));
  // A file that no longer loads, or a build that fails, is one failure and not many missing tests.
  const isAccountedFor = (name: string): boolean =>
    passed.has(name) || holders.has(name) || [name, ...parentsOf(name)].some((each) => failed.has(each));
  const stoppedEarly = now.tests.length === 0 && errors.added.length > 0;

  return {
    newFailures: [...failing.filter((test) => !isOld(test)).map(asNewFailure), ...errors.added],
    oldFailures: [...failing.filter(isOld).map(asFailure), ...errors.kept],
    fixed: [
      ...before.tests.filter(
        ({ name, status }) => status === "failed" && passed.has(name) && !failed.has(name),
      ),
      ...(errors.added.length === 0 ? errors.gone : []),
    ].flatMap(({ name }) => (flaky.has(name) ? [] : name)),
    missing: stoppedEarly
      ? []
      : before.tests.flatMap(({ name, status }) =>
          status === "skipped" || isAccountedFor(name) ? [] : name,
        ),
    flaky: [...flaky],
    unproven: [],
  };
}

/**
 * The check's result, with its comparison against an earlier run. There is none if it timed out, or if it again failed
 * before it came to its tests: then "no new failure" would say nothing.
 */
export function judge(now: CheckRun, before: CheckRun, found = differences(now, before)): CheckResult {
  const { newFailures, oldFailures, fixed, missing, flaky, unproven } = found;
  if (now.result.status === "timed_out" || (now.neverRan && newFailures.length === 0)) return now.result;
  const first = <Item>(items: Item[]): Item[] => items.slice(0, MAX_LISTED_TESTS);
  const shortened = (failures: Failure[], detailed: number): Failure[] =>
    first(failures).map(({ name, message }, at) => ({
      name,
      message: clip(message, at < detailed ? DETAILED.length : BRIEF_LENGTH),
    }));
  const comparison = {
    newFailures: shortened(newFailures, DETAILED.failures),
    oldFailures: shortened(oldFailures, DETAILED.failures),
    fixed: first(fixed),
    missing: first(missing),
    flaky: first(flaky),
    unproven: shortened(unproven, DETAILED.failures),
    unlisted: [newFailures, missing, unproven].reduce(
      (sum, list) => sum + list.length - first<unknown>(list).length,
      0,
    ),
  };
  return { ...now.result, comparison };
}

/** The result with more failures that are the change's. One that counted as old no longer does. */
export function withNewFailures(result: CheckResult, failures: readonly Failure[]): CheckResult {
  const { comparison } = result;
  const known = new Set(comparison?.newFailures.map(({ name }) => name));
  const added = new Map(failures.flatMap(({ name, message }) => (known.has(name) ? [] : [[name, message]])));
  if (!comparison || added.size === 0) return result;
  const newFailures = [
    ...[...added].map(([name, message]) => ({ name, message: clip(message, DETAILED.length) })),
    ...comparison.newFailures,
  ].slice(0, MAX_LISTED_TESTS);
  const oldFailures = comparison.oldFailures.filter(({ name }) => !added.has(name));
  return { ...result, status: "failed", comparison: { ...comparison, newFailures, oldFailures } };
}

/** A test that has moved to another file, with the same titles and the same result, is still the same test. */
function withEarlierNames(tests: readonly TestResult[], before: readonly TestResult[]): TestResult[] {
  const keyOf = ({ name, status }: TestResult): string =>
    `${status} ${name.slice(parentsOf(name)[0]?.length ?? 0)}`;
  const [present, known] = [tests, before].map((each) => new Set(each.map(({ name }) => name)));
  const gone = new Map<string, string[]>();
  for (const test of before)
    if (!present?.has(test.name)) gone.set(keyOf(test), [...(gone.get(keyOf(test)) ?? []), test.name]);
  return tests.map((test) => {
    const name = known?.has(test.name) ? undefined : gone.get(keyOf(test))?.shift();
    return name ? { ...test, name } : test;
  });
}

/** The tests that passed, and the files and suites that ran one and did not fail themselves. */
function passedIn({ tests }: CheckRun): Set<string> {
  const passed = new Set(
    tests.flatMap(({ name, status }) => (status === "passed" ? [name, ...parentsOf(name)] : [])),
  );
  for (const { name, status } of tests) if (status === "failed") passed.delete(name);
  return passed;
}

function failsMoreCases({ failedCases = 0 }: TestResult, before: TestResult): boolean {
  return failedCases > (before.failedCases ?? Number.POSITIVE_INFINITY);
}

/** A file or package that fails as a whole is judged like a check that does. */
function hasNewErrors(now: TestResult, before: TestResult): boolean {
  const [errors = [], earlier = []] = [now, before].map(({ message = "" }) => errorLinesIn(message).errors);
  return (
    matchErrors(
      errors,
      earlier,
      earlier.map(({ name }) => shapeOf(name)),
    ).added.length > 0
  );
}

/** Pairs errors by name, and those of an `unsteady` shape by that shape. */
function matchErrors(
  now: readonly Failure[],
  before: readonly Failure[],
  unsteady: readonly string[],
): { added: Failure[]; kept: Failure[]; gone: Failure[] } {
  const shapes = new Set(unsteady);
  const keyOf = ({ name }: Failure): string => (shapes.has(shapeOf(name)) ? shapeOf(name) : name);
  const unpaired = new Map<string, Failure[]>();
  for (const error of before) unpaired.set(keyOf(error), [...(unpaired.get(keyOf(error)) ?? []), error]);
  const added: Failure[] = [];
  const kept: Failure[] = [];
  for (const error of now) {
    const old = unpaired.get(keyOf(error))?.shift();
    if (old) kept.push({ ...error, name: old.name });
    else added.push(error);
  }
  return { added, kept, gone: [...unpaired.values()].flat() };
}

function asFailure({ name, message = "" }: TestResult): Failure {
  return { name, message };
}

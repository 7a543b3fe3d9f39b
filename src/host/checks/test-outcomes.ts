// Reading a run of tests on code for which they were not written.
import { type FailureBefore, MAX_LISTED_TESTS, TEST_NAME_SEPARATOR } from "../../contract/checks.ts";
import { clip } from "../../contract/text.ts";
import { differences, failuresOf } from "./comparison.ts";
import type { Revision } from "./judges.ts";
import { parentsOf, type TestResult } from "./results/test-result.ts";
import type { CheckRun } from "./run-check.ts";

/** The hub stores each list, so only the first failures get a long message. */
const DETAILED = { failures: 10, length: 1000 };
const BRIEF_LENGTH = 200;

/** A name that the code lacks. Where a compiler would refuse the file, JavaScript and Python fail inside the test. */
const lacksName =
  /Cannot find (module|package)|does not provide an export|\b(ImportError|ModuleNotFoundError|NameError|LoadError|SyntaxError)\b|^\W*(TypeError: .* is not a (function|constructor)|ReferenceError: .* is not defined|AttributeError: (module|type object) .* has no attribute)|error(\[E\d+\]| TS\d+| CS\d+)|cannot find symbol|undefined reference/m;

const startsTest = /^\s*((test|it|describe|suite)\b[^=]*\(|((pub|public|async) )*(def|func|fn|fun|void) )/;

export interface Outcomes {
  readonly failed: FailureBefore[];
  readonly passed: string[];
  /** All that pass here too, whether or not they are new or altered. */
  readonly unaffected: string[];
  /** They were skipped or left out, and no failure says why. */
  readonly notRun: string[];
}

export function asFailureBefore({ name, message = "", isFile }: Omit<TestResult, "status">): FailureBefore {
  return { name, message, weak: Boolean(isFile) || lacksName.test(message) };
}

/** A check's failures as one, under its command's name. */
export function asWholeFailure(run: CheckRun, failures = failuresOf(run)): FailureBefore {
  const message = failures.map(({ name, message }) => message || name).join("\n");
  return { name: run.result.command, message, weak: run.neverRan || lacksName.test(message) };
}

/** The failures of tests that the baseline does not have. A lint error or too little coverage does not count. */
export function newTestFailures(run: CheckRun, baseline: CheckRun): FailureBefore[] {
  const { newFailures } = differences(run, baseline);
  const names = new Set(newFailures.map(({ name }) => name));
  const tests = run.tests.filter(({ name }) => names.has(name));
  if (tests.length > 0 || newFailures.length === 0) return tests.map(asFailureBefore);
  if (run.tests.length > 0 && run.tests.length >= baseline.tests.length) return [];
  const failure = asWholeFailure(run, newFailures);
  const stoppedBeforeTests = baseline.tests.length > 0 && run.result.status !== "timed_out";
  return [{ ...failure, weak: failure.weak || stoppedBeforeTests }];
}

/**
 * What became of tests that pass on their own code. `written` are the new and altered ones among them: only those
 * are listed if they pass here too, or if their file does not load.
 */
export function outcomesOf(
  { passing, written }: { passing: readonly string[]; written: ReadonlySet<string> },
  run: CheckRun,
): Outcomes {
  const results = new Map(run.tests.map((test) => [test.name, test]));
  const unaffected = passing.filter((name) => results.get(name)?.status === "passed");
  const outcomes: Outcomes = { failed: [], passed: [], unaffected, notRun: [] };
  for (const name of passing) {
    const result = results.get(name);
    if (result?.status === "failed" && (!result.isFile || written.has(name))) {
      outcomes.failed.push(asFailureBefore(result));
      continue;
    }
    if (!written.has(name)) continue;
    const holder = parentsOf(name)
      .map((parent) => results.get(parent))
      .find((parent) => parent?.status === "failed");
    if (result?.status === "passed") outcomes.passed.push(name);
    else if (holder) outcomes.failed.push({ ...asFailureBefore(holder), name });
    else if (!result && run.errors.length > 0)
      outcomes.failed.push({ ...asWholeFailure(run, run.errors), name, weak: true });
    else outcomes.notRun.push(name);
  }
  return outcomes;
}

/** Tells whether a test that was there before has another text now. A test reaches to the line that starts the next. */
export function alteredIn(revisions: readonly Revision[]): (test: string) => boolean {
  const headings = revisions.flatMap(({ path, before = "", after = "" }) => {
    const old = new Set(sectionsOf(before).map((lines) => lines.join("\n")));
    const altered = sectionsOf(after).filter((lines) => !old.has(lines.join("\n")));
    return altered.map(([line = ""]) => ({ path, line }));
  });
  return (test) => {
    const [file = "", ...titles] = test.split(TEST_NAME_SEPARATOR);
    const title = (titles.at(-1) ?? "").replace(/\[.*\]$| \(\d+\)$/, "");
    const forms = [`"${title}"`, `'${title}'`, `\`${title}\``, ` ${title}(`];
    // Other runners name a package, a crate or a class in place of the file.
    const namesFile = /\.([cm]?[jt]sx?|py)$/.test(file);
    return headings.some(
      ({ path, line }) =>
        (!namesFile || `/${path}`.endsWith(`/${file}`)) && forms.some((form) => line.includes(form)),
    );
  };
}

/** Without the lines that belong to no test in particular: brackets, comments and the next test's attributes. */
function sectionsOf(text: string): string[][] {
  const sections: string[][] = [];
  for (const line of text.split("\n")) {
    if (startsTest.test(line)) sections.push([]);
    if (/\w/.test(line) && !/^\s*(\/[/*]|[#@*]|class )/.test(line)) sections.at(-1)?.push(line.trim());
  }
  return sections;
}

export function forHub(failures: readonly FailureBefore[]): FailureBefore[] {
  return failures.slice(0, MAX_LISTED_TESTS).map((failure, at) => ({
    ...failure,
    message: clip(failure.message, at < DETAILED.failures ? DETAILED.length : BRIEF_LENGTH),
  }));
}

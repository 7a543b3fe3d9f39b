import { z } from "zod";
import { Changes, CommandResult } from "./workspace.ts";

/** The longest list of tests in a check's result. The log file has them all. */
export const MAX_LISTED_TESTS = 200;

/** Joins a test's file, its suites and its title into its name. */
export const TEST_NAME_SEPARATOR = " > ";

/** A failing test. In a check that is judged as a whole, it is a line of the output that reports an error. */
export const Failure = z.object({
  /** The same in every directory and every run of the check. */
  name: z.string(),
  message: z.string(),
});
export type Failure = z.infer<typeof Failure>;

/** One run of a check against the same check on the workspace's base. On the base itself, every failure is old. */
export const BaselineComparison = z.object({
  /** They fail now and did not before. An exit code that no failing test explains is one too. */
  newFailures: z.array(Failure),
  oldFailures: z.array(Failure),
  /** They failed before, and now run and pass. */
  fixed: z.array(z.string()),
  /** They ran before, and are now gone, skipped or loosened. */
  missing: z.array(z.string()),
  /** Those of `missing` that still run. As they were they fail on the new code, and as they are they pass on the old too. */
  loosened: z.array(z.string()).optional(),
  /** They failed and then passed, and the change is not the cause. */
  flaky: z.array(z.string()),
  /** They failed before and pass now, but only in a changed form or under a changed script or config. */
  unproven: z.array(Failure),
  /** How many more new failures, missing tests and unproven tests there are than the lists hold. */
  unlisted: z.number(),
});
export type BaselineComparison = z.infer<typeof BaselineComparison>;

export const TestCounts = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });
export type TestCounts = z.infer<typeof TestCounts>;

export const CheckResult = CommandResult.extend({
  /** The whole output. */
  logFile: z.string().optional(),
  /** Missing if the check gave no result for each test, and so is judged as a whole. */
  tests: TestCounts.optional(),
  /** Missing if it cannot be compared, as when it could not start or timed out. Then its exit code decides. */
  comparison: BaselineComparison.optional(),
  /** It has no comparison, and it ends in the same way on the base, without the change. */
  failsAlike: z.boolean().optional(),
  /** The tracked files that it changed. */
  rewrote: z.array(z.string()).optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** A test that fails on the old code. */
export const FailureBefore = Failure.extend({
  /** It only failed to load or to compile, which says less than a failed assertion. */
  weak: z.boolean(),
});
export type FailureBefore = z.infer<typeof FailureBefore>;

/** How the tests that a change adds or alters do on the old code. */
export const Evidence = z.object({
  /** They failed before, and pass now. An old test that the change fixes is one too. */
  shown: z.array(FailureBefore),
  /** They are new or altered, and pass on the old code too. */
  eitherWay: z.array(z.string()),
  /** Whether the change has any file that is neither a test nor documentation. */
  changesCode: z.boolean(),
  /** Why the tests could not be run on the old code, as a sentence. */
  unknown: z.string().optional(),
});
export type Evidence = z.infer<typeof Evidence>;

export const CheckReport = z.object({
  /** The tree on which the checks ran. It is the tip of the run's branch, with any files that they regenerated. */
  tree: z.string(),
  checks: z.array(CheckResult),
  changes: Changes,
  /** Missing if no check ran, or nothing has changed. */
  evidence: Evidence.optional(),
  /** Those of the `trials` that ended, passed and changed no file. */
  adopted: z.array(z.string()).optional(),
  /** Set if the check directory could not be set up. Every check then counts as failed. */
  setupFailure: CommandResult.optional(),
});
export type CheckReport = z.infer<typeof CheckReport>;

/** Whether a name that somebody gave means this test: its whole name, or its file, a suite or its title. */
export function namesTest(given: string, test: string): boolean {
  const enclosed = (name: string): string => `${TEST_NAME_SEPARATOR}${name.trim()}${TEST_NAME_SEPARATOR}`;
  // pytest and cargo write `::` between the parts, and jest `›`.
  const spellings = [given, given.replace(/::| › /g, TEST_NAME_SEPARATOR)];
  return spellings.some((each) => enclosed(test).includes(enclosed(each)));
}

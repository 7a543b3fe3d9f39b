import { type CheckResult, type Failure, namesTest } from "../../../contract/checks.ts";
import { differences, failuresOf, judge, runTwice, withNewFailures } from "../../checks/comparison.ts";
import type { CheckRun } from "../../checks/run-check.ts";

// Which failures in the user's directory the change may have caused, and whether it did.

/** The checks in the user's directory, as its files are at each call. */
export interface ProjectChecks {
  readonly checks: readonly string[];
  /** Failures that are no reason to take the change out, by their names or their check's command. */
  readonly known: readonly string[];
  run(command: string): Promise<CheckRun>;
}

/** Runs each check, and once more if it fails in a way that is not known. */
export async function runWithChange(project: ProjectChecks): Promise<CheckRun[]> {
  const runs: CheckRun[] = [];
  for (const command of project.checks) {
    const isExcused = (first: CheckRun): boolean => !isSuspect(project, first);
    runs.push(await runTwice(() => project.run(command), isExcused));
  }
  return runs;
}

function areKnown({ known }: Pick<ProjectChecks, "known">, failures: readonly Failure[]): boolean {
  return failures.every(({ name }) => known.some((given) => namesTest(given, name)));
}

export function isSuspect(project: Pick<ProjectChecks, "known">, run: CheckRun): boolean {
  const { status, command } = run.result;
  if (status === "passed" || project.known.includes(command)) return false;
  const failures = failuresOf(run);
  return status === "timed_out" || failures.length === 0 || !areKnown(project, failures);
}

/** The result of a check that needs no comparison. Whatever failed in it is old or flaky. */
export function resultOf(run: CheckRun): CheckResult {
  return judge(run, run);
}

/** Runs the suspect checks again, now that the change is out, and compares. `hiddenIn` finds what old failures hide. */
export async function runWithoutChange(
  project: ProjectChecks,
  runs: readonly CheckRun[],
  hiddenIn: (run: CheckRun, without: CheckRun) => Promise<Failure[]> = async () => [],
): Promise<{ checks: CheckResult[]; isCause: boolean }> {
  const checks: CheckResult[] = [];
  let isCause = false;
  const last = runs.findLastIndex((run) => isSuspect(project, run));
  for (const [index, run] of runs.entries()) {
    if (!isSuspect(project, run)) {
      // It may build what a later check tests.
      if (index < last) await project.run(run.result.command);
      checks.push(resultOf(run));
      continue;
    }
    const isAlike = (other: CheckRun): boolean =>
      run.result.status === "timed_out"
        ? other.result.status === "timed_out"
        : other.result.status === "failed" && areKnown(project, differences(run, other).newFailures);
    // A second run shows which parts of the output differ by themselves.
    const without = await runTwice(() => project.run(run.result.command), isAlike);
    const hidden = await hiddenIn(run, without);
    checks.push(withNewFailures(judge(run, without), hidden));
    isCause ||= !isAlike(without) || !areKnown(project, hidden);
  }
  return { checks, isCause };
}

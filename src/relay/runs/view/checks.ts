import type { FailedCheck } from "../../../contract/briefs.ts";
import type { CheckResult, Failure } from "../../../contract/checks.ts";
import { lossOf } from "../../../contract/labels.ts";
import type { CheckStatus } from "../../../contract/status.ts";
import { firstLines, listed, listedCommands, oneLine, plural, quote } from "../../../contract/text.ts";
import type { CommandResult } from "../../../contract/workspace.ts";
import { checkCommandsOf, startsFromRed } from "../../../machines/run/baseline.ts";
import { failedChecks, failuresIn, isWaived } from "../../../machines/run/failures.ts";
import { checksOnChange } from "../../../machines/run/judgements.ts";
import type { Run } from "../../../machines/run/run.ts";

// The checks of a run, for its status and for whatever says why they hold it up.

const SHOWN_FAILURES = 10;
const SHOWN_OUTPUT = 1200;

export function describeChecks(run: Run, detail: boolean): CheckStatus[] {
  const results = resultsInView(run);
  return [...new Set([...checkCommandsOf(run), ...run.skipped])].map((command) => {
    const result = results.findLast((check) => check.command === command);
    const isExcused = result
      ? result.status !== "passed" && hasWaiver(run, result) && failedChecks(run, [result]).length === 0
      : run.skipped.includes(command) || isWaived(run, command, command);
    const { newFailures, oldFailures } = result?.comparison ?? {};
    return {
      ...(detail && result),
      command,
      status: isExcused ? "waived" : (result?.status ?? "pending"),
      tests: result?.tests,
      newFailures: newFailures?.length,
      oldFailures: oldFailures?.length,
    };
  });
}

/** The names of a check's failing, unproven and missing tests. */
export function waivableIn(check: CheckResult): string[] {
  const { missing = [], unproven = [] } = check.comparison ?? {};
  return [...[...failuresIn(check), ...unproven].map(({ name }) => name), ...missing];
}

/** The tests and commands that the user has waived for this change. Undefined if there are none. */
export function waivedIn(run: Run): string[] | undefined {
  const excused = [...checksOnChange(run), ...(run.confirmation?.checks ?? [])].flatMap((check) =>
    waivableIn(check).filter((name) => isWaived(run, check.command, name)),
  );
  const all = [...new Set([...run.skipped, ...excused])];
  return all.length > 0 ? all : undefined;
}

export function hasWaiver(run: Run, check: CheckResult): boolean {
  return failuresIn(check).some(({ name }) => isWaived(run, check.command, name));
}

/** A failing check, with its failing tests by name, or else with the end of its output. */
export function describeFailedCheck(check: FailedCheck): string {
  const { command, tests, failures = [], missing = [], unproven = [], logFile } = check;
  // A check that timed out or loaded no test has one failure, which is named after it and says nothing.
  const namesTests = tests && failures.every(({ name }) => name !== command);
  const lines = [
    ...failures.map(describeFailure),
    ...missing.map((name) => `${oneLine(name, 200)}: ${lossOf(check, name)}`),
    ...unproven.map(
      ({ name }) => `${oneLine(name, 200)}: passes only as it was changed, and fails as it was`,
    ),
  ];
  if (lines.length === 0 || (!namesTests && failures.length > 0)) return withOutput(check);

  const log = logFile ? `\nThe whole log is ${logFile}` : "";
  return `${listedCommands([command])}, ${plural(lines.length, "test")}:\n${quote(firstLines(lines, SHOWN_FAILURES).join("\n"))}${log}`;
}

export function withOutput({ command, status, exitCode, output }: CommandResult): string {
  const ending =
    status === "timed_out" ? "timed out" : exitCode === null ? "failed" : `exited with ${exitCode}`;
  return `${listedCommands([command])} ${ending}:\n${quote(endOf(output.trim()) || "(no output)")}`;
}

function endOf(output: string): string {
  if (output.length <= SHOWN_OUTPUT) return output;
  const end = output.slice(-SHOWN_OUTPUT);
  return `…${end.slice(Math.max(0, end.indexOf("\n")))}`;
}

export function listedTests(tests: (string | Failure)[]): string {
  return listed(tests.map((test) => `"${oneLine(typeof test === "string" ? test : test.name, 160)}"`));
}

function describeFailure({ name, message }: Failure): string {
  return [oneLine(name, 200), oneLine(message, 200)].filter(Boolean).join(": ");
}

function resultsInView(run: Run): CheckResult[] {
  if (startsFromRed(run)) return run.baseline?.checks ?? [];
  const inProject = run.confirmation?.status === "taken_out" && run.change ? run.confirmation.checks : [];
  // The checks that sent the work back stay in view until it is handed in again.
  const rework = run.steps.find(({ state }) => state !== "merged")?.rework;
  return [...(rework?.kind === "rework" ? rework.failedChecks : []), ...checksOnChange(run), ...inProject];
}

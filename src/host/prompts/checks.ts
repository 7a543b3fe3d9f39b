import type { FailedCheck } from "../../contract/briefs.ts";
import type { CheckResult, Failure } from "../../contract/checks.ts";
import { clip, listed, listedCommands, oneLine, plural, quote } from "../../contract/text.ts";

// Checks' results for a model. Failing tests lead, since the output of a long suite may never name them.

const WITH_MESSAGE = 10;
const BY_NAME = 60;
const LONGEST_MESSAGE = 800;

export function describeFailedChecks(checks: FailedCheck[]): string {
  return checks.map(describeFailedCheck).filter(Boolean).join("\n");
}

/** The output of a check that has no new failure would only cost tokens. */
export function describeResults(checks: CheckResult[], waived: string[]): string {
  const lines = checks.map((check) => {
    const { command, status, tests, comparison } = check;
    const { newFailures = [], fixed = [], flaky = [], unproven = [] } = comparison ?? {};
    const waiver = waived.includes(command) ? "\nThe user has waived failures in it." : "";
    if (status !== "passed" && (!comparison || newFailures.length > 0))
      return `${describeFailedCheck({ ...check, failures: comparison?.newFailures })}${waiver}`;
    const counts = tests ? ` (${plural(tests.passed, "test")} passed)` : "";
    const details = [
      tests && fixed.length > 0 && `Now passing: ${listedTests(fixed)}`,
      flaky.length > 0 && `Flaky: ${listedTests(flaky)}`,
      unproven.length > 0 &&
        `Pass only as they were changed: ${listedTests(unproven.map(({ name }) => name))}`,
    ].filter(Boolean);
    const verdict = status === "passed" ? "passed" : "has no new failure";
    return `${listedCommands([command])} ${verdict}${counts}.${details.length > 0 ? `\n${quote(details.join("\n"))}` : ""}${waiver}`;
  });
  return lines.join("\n");
}

export function describeFailures(failures: Failure[]): string {
  const lines = failures.slice(0, BY_NAME).map(({ name, message }, index) => {
    const said = index < WITH_MESSAGE && message !== name ? clip(message.trim(), LONGEST_MESSAGE) : "";
    return `- ${oneLine(name, 300)}${said && `\n${said.replace(/^/gm, "  ")}`}`;
  });
  const more = failures.length > BY_NAME ? [`and ${failures.length - BY_NAME} more`] : [];
  return lines.length > 0 ? quote([...lines, ...more].join("\n")) : "";
}

function describeFailedCheck({
  command,
  status,
  exitCode,
  output,
  tests,
  failures,
  logFile,
}: FailedCheck): string {
  if (failures?.length === 0) return "";
  const name = listedCommands([command]);
  const log = logFile ? `\nThe whole log: ${logFile}` : "";
  const lines = failures?.filter((failure) => failure.name !== command) ?? [];
  if (tests && lines.length > 0) return `${name} fails in:\n${describeFailures(lines)}${log}`;
  const ending =
    status === "timed_out" ? "timed out" : `failed${exitCode ? ` with exit code ${exitCode}` : ""}`;
  const leading =
    lines.length > 0 && output.length > LONGEST_MESSAGE ? `${describeFailures(lines)}\nIts output:\n` : "";
  return `${name} ${ending}:\n${leading}${quote(output.trim() || "(no output)")}${log}`;
}

export function listedTests(tests: string[], most?: number): string {
  return listed(
    tests.map((test) => oneLine(test, 160)),
    most,
  );
}

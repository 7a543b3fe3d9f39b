import { expect, test } from "vitest";
import { describeFailedChecks } from "../../../src/host/prompts/checks.ts";
import { failuresIn } from "../../../src/machines/run/failures.ts";
import { describeFailedCheck } from "../../../src/relay/runs/view/checks.ts";

test.each([
  ["in which no test file loads", { status: "failed", exitCode: 1 }, "with (exit code )?1"],
  ["that times out after some tests", { status: "timed_out", exitCode: null }, "timed out"],
])("the user and the implementer are shown the output of a check %s", (_, ending, words) => {
  const tests = { passed: 0, failed: 1, skipped: 0 };
  const result = { command: "pytest", output: "No module named 'app'", durationMs: 1, tests, ...ending };
  const check = { ...result, failures: failuresIn(result) };

  for (const text of [describeFailedCheck(check), describeFailedChecks([check])])
    expect(text).toMatch(new RegExp(`${words}:\n> No module named 'app'`));
});

test.each([
  ["at a whole line", `${"x".repeat(2000)}\nthe end`, /:\n> …\n> the end$/],
  ["within its only line", "x".repeat(2000), /:\n> …x+$/],
])("a long output is marked as cut, and resumes %s", (_, output, shown) => {
  const check = { command: "make", status: "failed", exitCode: 1, output, durationMs: 1 };
  expect(describeFailedCheck(check)).toMatch(shown);
});

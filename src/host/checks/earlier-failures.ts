// A test stops at its first failed assertion. If an old failure now comes earlier, an assertion that held has broken.
import type { Failure } from "../../contract/checks.ts";
import { parentsOf, type TestResult } from "./results/test-result.ts";
import type { CheckRun } from "./run-check.ts";
import type { Reader } from "./scripts.ts";
import { testsIn } from "./test-text.ts";

/** In a later turn of a loop, an earlier line is progress. */
const loop = /\b(for|while|forEach|map|each)\b/;

/** The tests that failed before, are unchanged, and now stop at an earlier line. */
export async function earlierFailures(
  now: { run: CheckRun; read: Reader },
  before: { run: CheckRun; read: Reader },
): Promise<Failure[]> {
  const old = new Map(before.run.tests.map((test) => [test.name, test]));
  const failures: Failure[] = [];
  for (const test of now.run.tests) {
    const was = old.get(test.name);
    if (test.status !== "failed" || was?.status !== "failed" || test.message === was.message) continue;
    const [stop, oldStop] = await Promise.all([stopOf(test, now.read), stopOf(was, before.read)]);
    if (!stop || !oldStop || stop.at >= oldStop.at) continue;
    const reached = oldStop.lines.slice(0, oldStop.at + 1);
    if (reached.some((line, at) => line !== stop.lines[at] || (at > 0 && loop.test(line)))) continue;
    const lead = "It failed before too, but further down. The line at which it stops now had passed.";
    failures.push({ name: test.name, message: `${lead}\n${test.message}` });
  }
  return failures;
}

/** The test's text, and the last of its lines that the failure names. */
async function stopOf(
  { name, message = "" }: TestResult,
  read: Reader,
): Promise<{ lines: string[]; at: number } | undefined> {
  const [file] = parentsOf(name);
  if (!file) return undefined;
  const named = message
    .split(`${file}:`)
    .slice(1)
    .map((rest) => Number.parseInt(rest, 10));
  if (named.length === 0) return undefined;
  for (const { title, line, lines } of testsIn(await read(file))) {
    const inside = named.map((each) => each - line).filter((at) => at >= 0 && at < lines.length);
    if (inside.length > 0 && name.includes(title)) return { lines, at: Math.max(...inside) };
  }
  return undefined;
}

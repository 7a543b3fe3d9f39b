import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import escapeStringRegexp from "escape-string-regexp";
import { z } from "zod";
import { projectRoot } from "../../client/settings/files.ts";
import { CheckResult, Failure, type TestCounts } from "../../contract/checks.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import { realPath } from "../environment/paths.ts";
import { coverageFailuresIn, type ErrorLines, errorLinesIn } from "./error-lines.ts";
import { runRecorded } from "./orphans.ts";
import { BoundedOutput } from "./output.ts";
import { outsideRunners, withRecording } from "./recording.ts";
import { watchReports } from "./results/junit.ts";
import { readResults } from "./results/read-results.ts";
import { nameTests, TestResult } from "./results/test-result.ts";
import type { CommandOptions } from "./run-command.ts";
import { readerOf, scriptsBehind } from "./scripts.ts";

/** All that is known of a check in one directory, from one run or several. Its texts are masked. */
export const CheckRun = z.object({
  result: CheckResult,
  tests: z.array(TestResult),
  /** The failures that no test explains. */
  errors: z.array(Failure),
  /** How many failures the output counts, if there are `errors`. */
  counted: z.number(),
  /** It failed before it checked anything, as when its runner is missing. */
  neverRan: z.boolean(),
  /** What failed in some runs and not in others. */
  flaky: z.array(Failure),
  /** The shapes of the errors whose numbers differ between runs. */
  unsteady: z.array(z.string()),
});
export type CheckRun = z.infer<typeof CheckRun>;

export interface CheckOptions extends CommandOptions {
  /** The folder in which the running command is recorded. */
  readonly records: string;
  /** The folder for the whole output. */
  readonly logs: string;
}

/** A log keeps this many bytes of its start, and as many of its end. */
const LOG_BYTES = 16 * 2 ** 20;

const cannotStart =
  /: (command )?not found$|is not recognized as an|Missing script|No rule to make target|No module named|Cannot find (module|package)|can't open file|^bwrap: /m;
const testRunner =
  /\b(jest|vitest|mocha|pytest|(go|cargo|mvnw?|gradlew?)( [-+]\S+| clean)* (test|verify))\b(?![.-])|\s--test\b/;

/** Runs a check once and reads its results. It writes no file of its own in the check's directory. */
export async function runCheck(command: string, options: CheckOptions): Promise<CheckRun> {
  const { mask = (text: string) => text } = options;
  const directory = realPath(options.cwd);
  const newReports = await watchReports(directory, command);
  const log = new BoundedOutput(LOG_BYTES, LOG_BYTES);

  return withRecording(options.env, async ({ env, results }) => {
    const onOutput = (text: string): void => log.add(text);
    const ended = await runRecorded(options.records, command, { ...options, env, onOutput });
    const output = log.text(mask) || ended.output;
    const portable = portableIn(directory, projectRoot(directory), options.env.TMPDIR);
    const { recorded, reported } = await readResults(results, await newReports(), output);
    const tests = nameTests([...recorded, ...reported], { directory, portable, mask });

    const isExplained =
      ended.status === "passed" ||
      (ended.status === "failed" && reported.some(({ status }) => status === "failed"));
    const counts = countTests(tests);
    const { errors, counted } = isExplained
      ? { errors: counts.failed > 0 ? coverageFailuresIn(portable(output)) : [], counted: 0 }
      : errorsOf(ended, [log.text(mask, outsideRunners), output].map(portable));
    const noFileLoads =
      counts.failed > 0 &&
      counts.passed === 0 &&
      tests.every(({ isFile, status }) => isFile || status === "skipped");
    const didNotStart =
      !isExplained &&
      tests.length === 0 &&
      ([null, 126, 127].includes(ended.exitCode) ||
        cannotStart.test(output) ||
        testRunner.test((await scriptsBehind([command], readerOf(directory))).commands.join("\n")));

    const result: CheckResult = {
      ...ended,
      ...(ended.status === "passed" && counts.failed > 0 && { status: "failed", exitCode: 1 }),
      logFile: await writeLog(options.logs, output),
      ...(tests.length > 0 && { tests: counts }),
    };
    return { result, tests, errors, counted, neverRan: noFileLoads || didNotStart, flaky: [], unsteady: [] };
  });
}

export function countTests(tests: readonly TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of tests) counts[status] += 1;
  return counts;
}

/** From the first of the outputs that has any. */
function errorsOf({ status, exitCode, output }: CommandResult, outputs: readonly string[]): ErrorLines {
  if (status === "timed_out") return { errors: [{ name: "The check timed out", message: "" }], counted: 0 };
  let counted = 0;
  for (const each of outputs) {
    const found = errorLinesIn(each);
    if (found.errors.length > 0) return found;
    counted = found.counted;
  }
  return { errors: [{ name: `Exit code ${exitCode}`, message: output.slice(-1000) }], counted };
}

async function writeLog(folder: string, output: string): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, `${randomUUID().slice(0, 8)}.log`);
  await writeFile(file, output);
  return file;
}

/** Makes paths in the project relative, and hides the made-up names in the temporary folder. */
function portableIn(directory: string, root: string, temporary = tmpdir()): (text: string) => string {
  const spellings = [directory, root].flatMap((folder) => [pathToFileURL(folder).href, folder]);
  const folders = [temporary, realPath(temporary)].map((path) =>
    escapeStringRegexp(path.replace(/[\\/]$/, "")),
  );
  const madeUp = new RegExp(`(?<![\\w.])(${folders.join("|")})[\\\\/](pytest-of-[^/]+/)?[\\w.-]+`, "g");
  return (text) =>
    spellings
      .reduce((rest, folder) => rest.replaceAll(folder + sep, "").replaceAll(folder, "."), text)
      .replace(madeUp, "<tmp>");
}

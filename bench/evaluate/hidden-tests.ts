import { listed } from "../../src/contract/text.ts";
import { type Differences, differences, failuresOf } from "../../src/host/checks/comparison.ts";
import type { CheckRun } from "../../src/host/checks/run-check.ts";
import { type PastCommit, UnusableCommit } from "./commits.ts";
import type { Evaluation } from "./evaluation.ts";
import { type Commands, runSuite, type SuiteRun } from "./project-commands.ts";

/** The project's tests as a commit left them. */
export interface HiddenTests {
  /** Those that fail on the parent's code, and pass on the commit's. */
  readonly failingBefore: readonly string[];
  /** Whether the code in that tree passes all that the commit's code passes. The tree's own test files do not count. */
  pass(tree: string): Promise<boolean>;
}

const QUOTED_OUTPUT = 1000;

/** Throws `UnusableCommit` unless the tests tell the commit's code from its parent's. */
export async function hiddenTestsOf(
  evaluation: Evaluation,
  { start, solution }: PastCommit,
  commands: Commands,
): Promise<HiddenTests> {
  const { trees } = evaluation;
  const run = async (tree: string): Promise<readonly CheckRun[]> =>
    usable(await runSuite(evaluation, commands, tree));

  const reference = await run(solution);
  const broken = reference.find(({ neverRan, errors }) => neverRan || errors.length > 0)?.result;
  if (broken)
    throw new UnusableCommit(
      `does not pass \`${broken.command}\` here. Install what it needs, or name other commands with --check and --setup.\n${broken.output.trim().slice(-QUOTED_OUTPUT)}`,
    );
  const failingAfter = reference.flatMap(failuresOf).map(({ name }) => name);
  const ownFailures = failingAfter.length > 0 ? newFailures(reference, await run(start)) : [];
  if (ownFailures.length > 0) throw new UnusableCommit(`fails its own tests here: ${listed(ownFailures)}.`);

  const unsolved = await trees.withTestsOf(solution, start);
  const before = await run(unsolved);
  const failingBefore = newFailures(before, reference);
  if (failingBefore.length === 0)
    throw new UnusableCommit("has no test that fails on its parent, so nothing could judge the result.");
  // Such as examples in the commit's comments, which another solution need not have.
  const inItsCode = compare(before, reference).flatMap(({ missing }) => missing);

  async function judge(tree: string): Promise<boolean> {
    const now = await runSuite(evaluation, commands, tree, [...failingBefore, ...failingAfter]);
    if ("setupFailure" in now) return false;
    return compare(now, reference).every(
      (found) => found.newFailures.length === 0 && found.missing.every((name) => inItsCode.includes(name)),
    );
  }

  const verdicts = new Map([
    [solution, true],
    [unsolved, false],
  ]);
  return {
    failingBefore,
    async pass(attempt) {
      const tree = await trees.withTestsOf(solution, attempt);
      const verdict = verdicts.get(tree) ?? (await judge(tree));
      verdicts.set(tree, verdict);
      return verdict;
    },
  };
}

function usable(run: SuiteRun): readonly CheckRun[] {
  if (!("setupFailure" in run)) return run;
  throw new UnusableCommit(`cannot be set up. Name another command with --setup.\n${run.setupFailure}`);
}

function compare(now: readonly CheckRun[], before: readonly CheckRun[]): Differences[] {
  return now.flatMap((run, at) => (before[at] ? differences(run, before[at]) : []));
}

function newFailures(now: readonly CheckRun[], before: readonly CheckRun[]): string[] {
  return compare(now, before).flatMap((found) => found.newFailures.map(({ name }) => name));
}

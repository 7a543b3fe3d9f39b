// A tester's files are tried on the base, and then locked: what failed there must run and pass with the change.
import { join } from "node:path";
import { z } from "zod";
import type { CheckResult, Failure, FailureBefore } from "../../../contract/checks.ts";
import type { Reproduction } from "../../../contract/trials.ts";
import { differences, judge, runTwice, withNewFailures } from "../../checks/comparison.ts";
import { isTestPath, readAsText } from "../../checks/judges.ts";
import { purposeOf } from "../../checks/purposes.ts";
import { parentsOf } from "../../checks/results/test-result.ts";
import type { CheckRun } from "../../checks/run-check.ts";
import { forHub, newTestFailures } from "../../checks/test-outcomes.ts";
import { printable } from "../../file-names.ts";
import { readRecord, writeRecord } from "../../files.ts";
import { commitTree } from "../git/history.ts";
import { entriesBetween, revisionsBetween, TreeEntry, treeReader, treeWith } from "../git/tree-files.ts";
import { type LocalWorkspace, tipOf } from "../local-workspace.ts";
import { baselinesOf } from "./baselines.ts";
import { type CheckOutcome, type CheckRunner, SetupFailure } from "./check-runner.ts";
import { changedJudges, commitWithOriginals } from "./originals.ts";
import type { CheckedChange, KnownRuns } from "./test-trial.ts";

/** The files as the tester handed them in. A command or a check may rewrite those on the branch. */
const LockedFiles = z.object({ base: z.string(), entries: z.array(TreeEntry) });

const NOT_RUN = "This test is locked, and must run and pass. It was skipped, or did not run.";
const BYPASSED = "This test is locked, and does not pass with the scripts, config and helpers as they were.";

interface Reproduced extends KnownRuns {
  /** For each check. */
  readonly failures: FailureBefore[][];
}

/** Runs the checks on the base with only these files from the branch's tip. */
export async function reproduce(runner: CheckRunner, given: readonly string[]): Promise<Reproduction> {
  const { workspace } = runner.worktree;
  const entries = await entriesOf(workspace, await tipOf(workspace), given);
  const files = entries.map(({ path }) => printable(path));
  const notTests = files.filter((path) => !isTestPath(path));
  if (notTests.length > 0) return { files, failures: [], notTests, checks: [] };

  await writeRecord(recordOf(workspace), { base: workspace.base, entries });
  const before = await (await baselinesOf(runner, workspace.base)).load();
  const { outcomes, failures } = await runOnBase(runner, entries, before, { repeatsTimeouts: true });
  const checks = outcomes.map(({ run }, index) => judge(run, before[index]?.run ?? run));
  return { files, failures: forHub(failures.flat()), notTests, checks };
}

/** The change's results, with each locked test that does not run and pass among the new failures. */
export async function holdToLocked(
  runner: CheckRunner,
  change: CheckedChange,
  locked: readonly string[],
): Promise<{ checks: CheckResult[]; reproduction?: KnownRuns }> {
  const checks = [...change.checks];
  if (locked.length === 0) return { checks };
  const { workspace } = runner.worktree;
  const recorded = await readRecord(recordOf(workspace), LockedFiles);
  const entries =
    recorded?.base === workspace.base ? recorded.entries : await entriesOf(workspace, change.tree, locked);
  const reproduction = await runOnBase(runner, entries, change.before);
  const originals = await withOriginalJudges(runner, change.tree, reproduction.tree);

  for (const [index, failures] of reproduction.failures.entries()) {
    const [result, now, baseline] = [checks[index], change.outcomes[index]?.run, change.before[index]?.run];
    if (failures.length === 0 || !result?.comparison || !now || !baseline) continue;
    const wanted = failures.map(({ name }) => name);
    const unmet = unmetIn(now, baseline, wanted);
    if (originals && unmet.length === 0)
      unmet.push(...(await bypassed(() => runner.runOne(originals, index), { now, baseline, wanted })));
    checks[index] = withNewFailures(result, unmet);
  }
  return { checks, reproduction };
}

function recordOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "locked.json");
}

async function entriesOf(
  { git, base }: LocalWorkspace,
  tree: string,
  files: readonly string[],
): Promise<TreeEntry[]> {
  return (await entriesBetween(git, base, tree)).filter(({ path }) => files.includes(printable(path)));
}

/** The runs are kept as a baseline is, so they happen once for each set of files. A failing check runs twice. */
async function runOnBase(
  runner: CheckRunner,
  entries: readonly TreeEntry[],
  before: readonly CheckOutcome[],
  { repeatsTimeouts = false } = {},
): Promise<Reproduced> {
  const { workspace } = runner.worktree;
  const { git, base, source } = workspace;
  const tree = await treeWith(workspace, base, entries);
  const commit = await commitTree(git, tree, [base], "The base with the tester's files");
  const baselines = await baselinesOf(runner, commit);
  const outcomes = await baselines.load();
  // A hang may be the fault, or only a busy machine.
  for (const [index, outcome] of outcomes.entries()) {
    if (!repeatsTimeouts || outcome.run.result.status !== "timed_out") continue;
    outcome.run = await runTwice(() => runner.runOne(commit, index));
    await baselines.save(outcome.run.result.command, outcome);
  }
  const failures: FailureBefore[][] = [];
  for (const [index, { run }] of outcomes.entries()) {
    const baseline = before[index]?.run ?? run;
    const purpose = await purposeOf(baseline, treeReader(git, base), source.prefix);
    failures.push(purpose === "tests" || run.tests.length > 0 ? newTestFailures(run, baseline) : []);
  }
  return { tree, outcomes, failures };
}

/** The new code under the judges that the tester had. Undefined if the change has touched none. */
async function withOriginalJudges(
  runner: CheckRunner,
  tree: string,
  tested: string,
): Promise<string | undefined> {
  const { workspace } = runner.worktree;
  const { git } = workspace;
  const revisions = await revisionsBetween(git, { from: tested, to: tree }, (path) => readAsText.test(path));
  const judges = await changedJudges({ ...workspace, base: tested }, revisions, runner.checks);
  return judges.size > 0 ? commitWithOriginals(workspace, tree, judges, tested) : undefined;
}

/** What fails under the original judges, and what runs only under them. */
async function bypassed(
  runOriginal: () => Promise<CheckRun>,
  { now, baseline, wanted }: { now: CheckRun; baseline: CheckRun; wanted: readonly string[] },
): Promise<Failure[]> {
  const explain = ({ name, message }: Failure): Failure => ({ name, message: `${BYPASSED}\n${message}` });
  try {
    const run = await runTwice(runOriginal, (first) => unmetIn(first, baseline, wanted).length === 0);
    const unmet = unmetIn(run, baseline, wanted);
    return unmet.length > 0 ? unmet.map(explain) : unmetIn(now, baseline, testsBehind(wanted, run, baseline));
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    return wanted.map((name) => explain({ name, message: error.message }));
  }
}

/** A file that did not load, or a check that did not build, stands for the tests that it turns out to have. */
function testsBehind(wanted: readonly string[], run: CheckRun, baseline: CheckRun): string[] {
  const old = new Set(baseline.tests.map(({ name }) => name));
  const names = new Set(run.tests.map(({ name }) => name));
  return wanted.flatMap((name) => {
    if (names.has(name)) return name;
    const inside = [...names].filter((test) => name === run.result.command || parentsOf(test).includes(name));
    const added = inside.filter((test) => !old.has(test));
    if (added.length > 0) return added;
    return inside.length > 0 ? [] : name;
  });
}

function unmetIn(run: CheckRun, baseline: CheckRun, wanted: readonly string[]): Failure[] {
  const results = new Map(run.tests.map((test) => [test.name, test]));
  const { newFailures } = differences(run, baseline);
  return testsBehind(wanted, run, baseline).flatMap((name) => {
    if (name === run.result.command) return newFailures;
    const result = results.get(name);
    if (result?.status === "passed") return [];
    if (result?.status === "failed") return { name, message: result.message ?? "" };
    // Its file, or the build, may have failed in its place.
    const causes = newFailures.filter(
      (failure) => !results.has(failure.name) || parentsOf(name).includes(failure.name),
    );
    return !result && causes.length > 0 ? causes : { name, message: NOT_RUN };
  });
}

import {
  type CheckReport,
  type CheckResult,
  type Failure,
  MAX_LISTED_TESTS,
} from "../../../contract/checks.ts";
import { clip } from "../../../contract/text.ts";
import type { Changes, CommandResult, TreeComparison } from "../../../contract/workspace.ts";
import { allEnded } from "../../all-ended.ts";
import { differences, judge } from "../../checks/comparison.ts";
import { settleFlakiness } from "../../checks/flakiness.ts";
import { readAsText } from "../../checks/judges.ts";
import { printable } from "../../file-names.ts";
import { pathsBetween, treeOf } from "../git/history.ts";
import { revisionsBetween } from "../git/tree-files.ts";
import { branchRef, type LocalWorkspace, setRef, tipOf } from "../local-workspace.ts";
import { projectTree } from "../project-tree.ts";
import { storeCargoBuilds } from "../worktrees/cargo-builds.ts";
import { type IgnoredFile, ignoredWork, neededAmong } from "../worktrees/ignored-work.ts";
import {
  bringToTip,
  deleteWorktree,
  inWorktree,
  isIntact,
  requireIntact,
  trackedTree,
  type Worktree,
} from "../worktrees/worktree.ts";
import type { WorktreeNeeds } from "../worktrees/worktree-opening.ts";
import { type Baselines, baselinesOf } from "./baselines.ts";
import { describeChanges } from "./changes.ts";
import { failedInSetup } from "./check-directory.ts";
import { type CheckOutcome, CheckRunner, IN_PLACE, SetupFailure, type Subject } from "./check-runner.ts";
import { examine } from "./evidence.ts";
import { observe } from "./observing.ts";
import { changedJudges, withProof } from "./originals.ts";
import { rememberedBaselines } from "./remembered-baselines.ts";
import { staleCopies } from "./stale-builds.ts";
import type { CheckedChange } from "./test-trial.ts";
import { tryChecks } from "./trial-checks.ts";

export interface CheckPlan {
  readonly checks: readonly string[];
  /** Scripts to try out after the checks. Never in place. */
  readonly trials?: readonly string[] | undefined;
  /** Asks for the baseline: checks the base, whatever work the branch has, or recalls an earlier run's result. */
  readonly onBase?: boolean | undefined;
  /** For each check. */
  readonly timeoutMs: number;
  /** What the check directory needs. Without it, the checks run in the first worktree as it was set up. */
  readonly preparation?: Omit<WorktreeNeeds, "timeoutMs">;
  /** A tester's files. What fails on the base with them must run and pass. */
  readonly locked?: readonly string[] | undefined;
}

type Checked = Omit<CheckReport, "changes">;

/** What the checks gave on some files, before it is judged. */
interface Observed {
  readonly subject: Subject;
  readonly tree: string;
  readonly outcomes: readonly CheckOutcome[];
  /** Unset if the files are the base itself. */
  readonly before?: readonly CheckOutcome[] | undefined;
  readonly rewrote?: readonly string[][];
}

/** Stands in a report for the host's own look at the files, which appears only if it finds something. */
const FILE_CHECK = "Team Relay's check of the files that land";

/** A run in place has no setup. When it needs a copy of the project, that gets the user's dependencies. */
const dependenciesInPlace = ["**/node_modules", "vendor"];

/** Runs the checks on the run's result, compares each with its baseline, and describes the change. */
export async function runChecks(
  workspace: LocalWorkspace,
  plan: CheckPlan,
  signal?: AbortSignal,
): Promise<CheckReport> {
  signal?.throwIfAborted();
  if (workspace.mode === "in-place") {
    const checked = await withRunner(workspace, plan, signal, checkInPlace);
    return { ...checked, changes: await describeChanges(workspace, checked.tree, plan.checks) };
  }
  const tip = plan.onBase ? workspace.base : await tipOf(workspace);
  const tree = await treeOf(workspace.git, tip);
  const { checks, trials = [], onBase } = plan;
  const ignored = onBase ? [] : await ignoredWork(workspace, tree);

  const check = async (): Promise<Checked> =>
    checks.length + trials.length + ignored.length === 0
      ? { tree, checks: [] }
      : withRunner(workspace, plan, signal, (runner) =>
          checkTip(runner, tip, plan, ignored).catch(async (error) => ({
            tree,
            ...notRun(checks, error, await setupFailsOnBase(runner, tree, error)),
          })),
        );
  const show = async (): Promise<Changes> => {
    const shown = onBase
      ? await tipOf(workspace)
      : await inWorktree(workspace, 1, (worktree) => bringToTip(worktree, { underReview: true }));
    return describeChanges(workspace, shown, checks, onBase ? undefined : ignored);
  };

  if (!plan.preparation) return { ...(await check()), changes: await show() };
  // The reviewer's directory is made ready while the checks run in theirs, and again if they regenerate a file.
  const [checked, changes] = await allEnded([check(), show()]);
  return { ...checked, changes: checked.tree === tree ? changes : await show() };
}

/** Checks any commit of the run's repository against any other, in the check directory. It commits nothing. */
export function checkCommit(
  workspace: LocalWorkspace,
  plan: CheckPlan,
  { commit, base }: { commit: string; base: string },
  signal?: AbortSignal,
): Promise<CheckResult[]> {
  return withRunner({ ...workspace, base }, plan, signal, async (runner) => {
    try {
      const baselines = await baselinesOf(runner, base);
      const before = await baselines.load();
      const outcomes = await runner.runAll(commit, before);
      const tree = await treeOf(workspace.git, commit);
      return await judgeAll(runner, baselines, { subject: commit, tree, outcomes, before });
    } catch (error) {
      return notRun(plan.checks, error).checks;
    }
  });
}

export function withRunner<Result>(
  workspace: LocalWorkspace,
  { checks, timeoutMs, preparation }: CheckPlan,
  signal: AbortSignal | undefined,
  work: (runner: CheckRunner) => Promise<Result>,
): Promise<Result> {
  const inPlace = workspace.mode === "in-place";
  return inWorktree(workspace, preparation || inPlace ? "check" : 1, (worktree) => {
    const { setup = [], carry = [] } = preparation ?? worktree.state.setUpWith ?? {};
    const needs = inPlace ? { setup: [], carry: [...carry, ...dependenciesInPlace] } : { setup, carry };
    return work(new CheckRunner(worktree, checks, { ...needs, timeoutMs }, signal));
  });
}

async function checkTip(
  runner: CheckRunner,
  tip: string,
  { trials = [], locked, onBase }: CheckPlan,
  ignored: readonly IgnoredFile[],
): Promise<Checked> {
  const { workspace } = runner.worktree;
  const { git, base } = workspace;
  const remembered = await rememberedBaselines(runner);
  const baselines = await baselinesOf(runner, base, remembered);
  const isBase = (await pathsBetween(git, base, tip)).length === 0;
  const adoptOn = async (commit: string): Promise<Pick<Checked, "adopted">> =>
    trials.length > 0
      ? { adopted: await tryChecks(runner, commit, trials, { remembered, ...(isBase && { baselines }) }) }
      : {};

  const recalled = onBase ? await baselines.recall() : undefined;
  if (recalled) {
    // The checks need not run, but their directory is still got ready.
    await runner.open(base);
    const checks = recalled.map(({ run }) => judge(run, run));
    return { tree: await treeOf(git, base), checks, ...(await adoptOn(base)) };
  }

  const isFresh = !(await isIntact(runner.worktree));
  const { commit, outcomes, before, rewrote, absent } = await observe(
    runner,
    { tip, isBase, ignored },
    baselines,
  );
  if (isBase && isFresh) await storeCargoBuilds(runner.worktree);
  const tree = await treeOf(git, commit);

  async function report(): Promise<Checked> {
    const checks = await judgeAll(runner, baselines, { subject: commit, tree, outcomes, before, rewrote });
    const failingOutput = checks
      .flatMap(({ comparison }) => comparison?.newFailures ?? [])
      .map(({ message }) => message);
    const findings = [
      ...(await neededAmong(workspace, tree, absent, failingOutput.join("\n"))),
      ...(await staleFailures(runner, tree)),
    ];
    return withEvidence(runner, { tree, outcomes, before, checks }, findings, locked);
  }
  const [checked] = await allEnded([
    report(),
    ...outcomes.map((outcome) => remembered.remember(tree, outcome)),
  ]);
  if (commit !== tip) await setRef(workspace, branchRef(workspace), commit);
  return { ...checked, ...(await adoptOn(commit)) };
}

/** Adds what the change's tests show, and the findings of the host's own look at the files. */
async function withEvidence(
  runner: CheckRunner,
  { before = [], ...change }: Omit<CheckedChange, "before"> & Pick<Observed, "before">,
  findings: readonly Failure[],
  locked?: readonly string[],
): Promise<Checked> {
  const examined = before.length > 0 ? await examine(runner, { ...change, before }, locked) : undefined;
  return {
    tree: change.tree,
    checks: [...(examined ?? change).checks, ...fileCheck(findings)],
    ...(examined && { evidence: examined.evidence }),
  };
}

/** What the checks write here stays, so the tree is taken after them. */
async function checkInPlace(runner: CheckRunner): Promise<Checked> {
  const { workspace } = runner.worktree;
  const baselines = await baselinesOf(runner, workspace.base);
  const isBase = (await projectTree(workspace)) === (await treeOf(workspace.git, workspace.base));
  try {
    const before = isBase ? undefined : await baselines.load();
    const outcomes = await runner.runAll(IN_PLACE, before);
    const tree = await projectTree(workspace);
    const checks = await judgeAll(runner, baselines, { subject: IN_PLACE, tree, outcomes, before });
    return await withEvidence(runner, { tree, outcomes, before, checks }, await staleFailures(runner, tree));
  } finally {
    if (runner.worktree.state.stage !== "absent") await deleteWorktree(runner.worktree);
  }
}

export async function judgeAll(
  runner: CheckRunner,
  baselines: Baselines,
  observed: Observed,
): Promise<CheckResult[]> {
  const { subject, tree, outcomes, before, rewrote = [] } = observed;
  const { workspace } = runner.worktree;
  const { git, base } = workspace;
  const results: CheckResult[] = [];
  for (const [index, outcome] of outcomes.entries()) {
    const { command } = outcome.run.result;
    const atBase = before?.[index] ?? outcome;
    const { now, baseline } = await settleFlakiness(
      { now: outcome.run, baseline: atBase.run },
      { withChange: () => runner.runOne(subject, index), onBase: () => runner.runOne(base, index) },
    );
    if (!before || baseline !== atBase.run) await baselines.save(command, { ...atBase, run: baseline });

    let found = differences(now, baseline);
    if (found.fixed.length > 0) {
      const revisions = await revisionsBetween(git, { from: base, to: tree }, (path) =>
        readAsText.test(path),
      );
      const judges = await changedJudges(workspace, revisions, runner.checks);
      found = await withProof(runner, { index, baseline, found }, { tree, judges });
    }
    const paths = [...outcome.rewritten, ...atBase.rewritten].map(({ path }) => path);
    const changed = [...new Set([...(rewrote[index] ?? []), ...paths])]
      .slice(0, MAX_LISTED_TESTS)
      .map(printable);
    const result = judge(now, baseline, found);
    const failsAlike = before && !result.comparison && result.status === baseline.result.status;
    results.push({
      ...result,
      ...(failsAlike && { failsAlike }),
      ...(changed.length > 0 && { rewrote: changed }),
    });
  }
  return results;
}

/** The stale copies that the host may not remove: those that would land, and those in the user's own directory. */
async function staleFailures({ worktree, checks }: CheckRunner, tree: string): Promise<Failure[]> {
  const { workspace } = worktree;
  const inPlace = workspace.mode === "in-place";
  const copies =
    checks.length > 0
      ? await staleCopies(workspace, tree, inPlace ? workspace.projectGit : worktree.git)
      : [];
  return copies
    .filter(({ isTracked }) => inPlace || isTracked)
    .map(({ path, source }) => ({
      name: printable(`${path} is stale`),
      message: printable(
        `It was built from ${source}, which the change deletes, and may keep the checks green. Delete it too.`,
      ),
    }));
}

function fileCheck(findings: readonly Failure[]): CheckResult[] {
  if (findings.length === 0) return [];
  const newFailures = findings.slice(0, MAX_LISTED_TESTS);
  const unlisted = findings.length - newFailures.length;
  const comparison = {
    newFailures,
    oldFailures: [],
    fixed: [],
    missing: [],
    flaky: [],
    unproven: [],
    unlisted,
  };
  const output = clip(newFailures.map(({ name, message }) => `${name}. ${message}`).join("\n"), 4000);
  return [{ command: FILE_CHECK, status: "failed", exitCode: null, durationMs: 0, output, comparison }];
}

async function setupFailsOnBase(runner: CheckRunner, tree: string, error: unknown): Promise<boolean> {
  const { git, base } = runner.worktree.workspace;
  if (!(error instanceof SetupFailure) || tree === (await treeOf(git, base))) return false;
  return runner.open(base).then(
    () => false,
    (other) => other instanceof SetupFailure && other.result.command === error.result.command,
  );
}

/** A change that breaks the setup fails every check, and so goes back to an implementer. Any other error is thrown. */
export function notRun(
  checks: readonly string[],
  error: unknown,
  failsAlike = false,
): { checks: CheckResult[]; setupFailure: CommandResult } {
  if (!(error instanceof SetupFailure)) throw error;
  const setupFailure = error.result;
  const alike = failsAlike && { failsAlike };
  return {
    checks: checks.map((command) => ({ ...failedInSetup(command, setupFailure), ...alike })),
    setupFailure,
  };
}

/** Reads the files that the reviewer has seen. */
export async function compare(worktree: Worktree, earlier: string): Promise<TreeComparison> {
  const { workspace } = worktree;
  const inPlace = workspace.mode === "in-place";
  if (!inPlace) await requireIntact(worktree);
  const tree = inPlace ? await projectTree(workspace) : await trackedTree(worktree);
  return { tree, changedFiles: (await pathsBetween(workspace.git, earlier, tree)).map(printable) };
}

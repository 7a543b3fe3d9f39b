import type { CheckResult, FailureBefore } from "../../../contract/checks.ts";
import { messageOf } from "../../../contract/errors.ts";
import type { CandidateReport } from "../../../contract/trials.ts";
import { forHub } from "../../checks/test-outcomes.ts";
import { treeOf } from "../git/history.ts";
import { type LocalWorkspace, tipOf } from "../local-workspace.ts";
import { candidatesOf } from "../worktrees/candidate-refs.ts";
import { withPatchOf } from "../worktrees/candidates.ts";
import { type Baselines, baselinesOf } from "./baselines.ts";
import { describeChanges } from "./changes.ts";
import { type CheckPlan, judgeAll, notRun, withRunner } from "./check-report.ts";
import { type CheckRunner, SetupFailure } from "./check-runner.ts";
import { type Examined, examine } from "./evidence.ts";
import { rememberedBaselines } from "./remembered-baselines.ts";
import { type ChangedTests, tryTests } from "./test-trial.ts";

interface Candidate extends Partial<Examined> {
  readonly lane: number;
  readonly commit: string;
  readonly tree: string;
  readonly checks: CheckResult[];
}

/** Checks each candidate, and runs its new tests on the others. Equal trees are checked once. It commits nothing. */
export function checkCandidates(
  workspace: LocalWorkspace,
  plan: CheckPlan & { readonly lanes: readonly number[] },
  signal?: AbortSignal,
): Promise<CandidateReport[]> {
  return withRunner(workspace, plan, signal, async (runner) => {
    const [commits, tip] = await Promise.all([candidatesOf(workspace), tipOf(workspace)]);
    const baselines = await baselinesOf(runner, workspace.base, await rememberedBaselines(runner));
    const candidates: Candidate[] = [];
    for (const lane of plan.lanes) {
      const commit = commits.get(lane) ?? tip;
      const tree = await treeOf(workspace.git, commit);
      const twin = candidates.find((other) => other.tree === tree);
      candidates.push({
        ...(twin ?? (await checkOne(runner, baselines, commit, tree, plan.locked))),
        lane,
        commit,
        tree,
      });
    }

    const tried = new Map<string, FailureBefore[]>();
    const reports: CandidateReport[] = [];
    for (const { lane, commit, tree, checks, evidence } of candidates) {
      const inOthersTests: CandidateReport["inOthersTests"] = [];
      for (const { lane: author, tests } of candidates) {
        if (author === lane || !tests || writtenIn(tests, plan.locked).length === 0) continue;
        const key = `${tests.tree} on ${tree}`;
        const failures = tried.get(key) ?? (await failuresOn(runner, tests, commit));
        tried.set(key, failures);
        inOthersTests.push({ lane: author, failures });
      }
      const changes = await describeChanges(withPatchOf(workspace, lane), tree, plan.checks);
      reports.push({ lane, tree, checks, changes, ...(evidence && { evidence }), inOthersTests });
    }
    return reports;
  });
}

async function checkOne(
  runner: CheckRunner,
  baselines: Baselines,
  commit: string,
  tree: string,
  locked: CheckPlan["locked"],
): Promise<Examined | { checks: CheckResult[] }> {
  if (runner.checks.length === 0) return { checks: [] };
  const { git, base } = runner.worktree.workspace;
  try {
    const isBase = tree === (await treeOf(git, base));
    const { outcomes, before } = isBase
      ? await baselines.load().then((loaded) => ({ outcomes: loaded, before: loaded }))
      : await baselines.against(async (expected) => ({ outcomes: await runner.runAll(commit, expected) }));
    const checks = await judgeAll(runner, baselines, { subject: commit, tree, outcomes, before });
    return isBase ? { checks } : await examine(runner, { tree, outcomes, before, checks }, locked);
  } catch (error) {
    return { checks: notRun(runner.checks, error).checks };
  }
}

/** The tester's files are every candidate's, and the checks have run them already. */
function writtenIn({ files, byCheck }: ChangedTests, locked: readonly string[] = []): string[] {
  return files.every(({ path }) => locked.includes(path))
    ? []
    : byCheck.flatMap(({ written }) => [...written]);
}

/** A test that gives no result must not pass for one that passed, so it is a weak failure. */
async function failuresOn(runner: CheckRunner, tests: ChangedTests, code: string): Promise<FailureBefore[]> {
  const asWeak = (names: string[], message: string): FailureBefore[] =>
    names.map((name) => ({ name, message, weak: true }));
  try {
    const { failed, notRun } = await tryTests(runner, tests, code);
    return forHub([...failed, ...asWeak(notRun, "It gave no result.")]);
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    return forHub(asWeak(writtenIn(tests), messageOf(error)));
  }
}

import type { Failure } from "../../../contract/checks.ts";
import { type Differences, differences, failuresOf, runTwice } from "../../checks/comparison.ts";
import { type JudgeChange, judgeChange, type Revision } from "../../checks/judges.ts";
import type { CheckRun } from "../../checks/run-check.ts";
import { scriptsBehind } from "../../checks/scripts.ts";
import { commitTree } from "../git/history.ts";
import { entriesBetween, type TreeEntry, treeReader, treeWith } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { type CheckRunner, SetupFailure } from "./check-runner.ts";
import { helpersAmong } from "./test-helpers.ts";

/** By path, the changes to whatever judges: tests, their helpers and data, and the checks' scripts and config. */
export type ChangedJudges = ReadonlyMap<string, JudgeChange>;

export async function changedJudges(
  workspace: LocalWorkspace,
  revisions: readonly Revision[],
  checks: readonly string[],
): Promise<ChangedJudges> {
  const changes = new Map<string, JudgeChange>();
  if (revisions.length === 0) return changes;
  const { git, base, source } = workspace;
  const helpers = await helpersAmong(workspace, revisions);
  const scripts = await scriptsBehind(checks, treeReader(git, base), source.prefix);
  for (const revision of revisions) {
    const change = judgeChange(revision, scripts, helpers.has(revision.path));
    if (change) changes.set(revision.path, change);
  }
  return changes;
}

/** Runs the original judges on the new code. What was fixed only by changing them moves to `unproven`. */
export async function withProof(
  runner: CheckRunner,
  check: { index: number; baseline: CheckRun; found: Differences },
  { tree, judges }: { tree: string; judges: ChangedJudges },
): Promise<Differences> {
  const { index, baseline, found } = check;
  if (found.fixed.length === 0 || judges.size === 0) return found;
  const commit = await commitWithOriginals(runner.worktree.workspace, tree, judges);

  const proven = new Set<string>();
  let failures: Failure[];
  try {
    const provesAll = (run: CheckRun): boolean => {
      for (const name of differences(run, baseline).fixed) proven.add(name);
      return found.fixed.every((name) => proven.has(name));
    };
    const run = await runTwice(() => runner.runOne(commit, index), provesAll);
    provesAll(run);
    for (const { name } of run.flaky) proven.add(name);
    failures = failuresOf(run);
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    failures = [{ name: "", message: error.message }];
  }

  const withDocTests = [...judges].flatMap(([path, { changesDocTests }]) => (changesDocTests ? path : []));
  const isChangedDocTest = (name: string): boolean =>
    withDocTests.some((path) => name.split(" > ").some((part) => `/${path}`.endsWith(`/${part}`)));
  const isProven = (name: string): boolean => proven.has(name) && !isChangedDocTest(name);
  const messages = new Map(failures.map(({ name, message }) => [name, message]));
  const otherwise = failures[0]?.message ?? "The example that failed was changed.";
  return {
    ...found,
    fixed: found.fixed.filter(isProven),
    unproven: found.fixed.flatMap((name) =>
      isProven(name) ? [] : { name, message: messages.get(name) ?? otherwise },
    ),
  };
}

/** A commit on the base that has the tree's code, and these judges as `original` has them. */
export async function commitWithOriginals(
  workspace: LocalWorkspace,
  tree: string,
  judges: ChangedJudges,
  original = workspace.base,
): Promise<string> {
  const { git, base } = workspace;
  const entries: TreeEntry[] = [];
  for (const entry of await entriesBetween(git, tree, original)) {
    const change = judges.get(entry.path);
    if (change?.restored !== undefined)
      entries.push({ ...entry, id: await git.run(["hash-object", "-w", "--stdin"], change.restored) });
    else if (change) entries.push(entry);
  }
  return commitTree(
    git,
    await treeWith(workspace, tree, entries),
    [base],
    "The new code with the original tests",
  );
}

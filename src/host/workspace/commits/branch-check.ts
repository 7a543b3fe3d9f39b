import { type CheckResult, namesTest } from "../../../contract/checks.ts";
import { printable } from "../../file-names.ts";
import { type CheckPlan, checkCommit } from "../checking/check-report.ts";
import { commitTree, pathsBetween } from "../git/history.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { checkedOutTree } from "./committed-tree.ts";
import type { MadeBranch } from "./hand-over.ts";

export interface BranchChecks extends CheckPlan {
  /** The failures that the user has allowed, by their names or their check's command. */
  readonly waived?: readonly string[] | undefined;
}

/**
 * The checks judged the change together with the user's uncommitted work, which a branch lacks. This runs them on the
 * branch's own files, and returns those that fail only there, with the files that differ. Undefined if there are none.
 */
export async function failuresOnBranch(
  workspace: LocalWorkspace,
  { user, commit, onto, tip }: MadeBranch,
  plan: BranchChecks,
  signal: AbortSignal | undefined,
): Promise<{ files: string[]; checks: CheckResult[] } | undefined> {
  const { git } = workspace;
  if (plan.checks.length === 0) return undefined;
  const tree = await checkedOutTree(workspace, user, commit, tip);
  const files = await pathsBetween(git, tree, tip);
  if (files.length === 0) return undefined;

  const handedOver = await commitTree(git, tree, [tip], "The branch, as it is handed over");
  const compareWith = (base: string): Promise<CheckResult[]> =>
    checkCommit(workspace, plan, { commit: handedOver, base }, signal);
  let results = await compareWith(tip);
  const hasNew = (check: CheckResult): boolean => hasNewFailure(check, plan.waived ?? []);
  // A test that the uncommitted work breaks counted as an old failure, and the change may break it too.
  if (!results.some(hasNew) && results.some(({ status }) => status !== "passed")) {
    const start = await checkedOutTree(workspace, user, onto, tree);
    results = await compareWith(await commitTree(git, start, [tip], "The commit that the branch is on"));
  }
  const checks = results.filter(hasNew);
  return checks.length > 0 ? { files: files.map(printable), checks } : undefined;
}

function hasNewFailure(
  { command, status, comparison, failsAlike }: CheckResult,
  waived: readonly string[],
): boolean {
  const names =
    comparison?.newFailures.map(({ name }) => name) ?? (status === "passed" || failsAlike ? [] : [command]);
  return names.some((name) => !waived.some((given) => namesTest(given, name)));
}

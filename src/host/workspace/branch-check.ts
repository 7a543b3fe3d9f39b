import type { CheckResult } from "../../contract/checks.ts";
import { type CheckPlan, checkCommit } from "./check-report.ts";
import { checkedOutTree } from "./committed-tree.ts";
import { printable } from "./file-names.ts";
import type { MadeBranch } from "./hand-over.ts";
import { commitTree, pathsBetween } from "./history.ts";
import type { LocalWorkspace } from "./local-workspace.ts";

/**
 * The checks judged the change together with the user's uncommitted work, which a branch lacks. This runs them on the
 * branch's own files, and returns those that fail only there, with the files that differ. Undefined if there are none.
 */
export async function failuresOnBranch(
  workspace: LocalWorkspace,
  { user, commit, tip }: MadeBranch,
  plan: CheckPlan,
  signal: AbortSignal | undefined,
): Promise<{ files: string[]; checks: CheckResult[] } | undefined> {
  const { git } = workspace;
  if (plan.checks.length === 0) return undefined;
  const tree = await checkedOutTree(workspace, user, commit, tip);
  const files = await pathsBetween(git, tree, tip);
  if (files.length === 0) return undefined;

  const handedOver = await commitTree(git, tree, [tip], "The branch, as it is handed over");
  const results = await checkCommit(workspace, plan, { commit: handedOver, base: tip }, signal);
  const checks = results.filter(({ status, comparison }) =>
    comparison ? comparison.newFailures.length > 0 : status !== "passed",
  );
  return checks.length > 0 ? { files: files.map(printable), checks } : undefined;
}

import type { CommandResult, Inspection, TreeComparison } from "../../contract/workspace.ts";
import { runRecorded } from "../checks/orphans.ts";
import type { CommandOptions } from "../checks/run-command.ts";
import { describeChanges } from "./changes.ts";
import { pathsBetween, treeOf } from "./history.ts";
import { bringToTip, type Lane, requireIntact, trackedTree } from "./lane.ts";
import { finishPendingMerge } from "./merging.ts";
import { projectTree } from "./project-tree.ts";

export interface CheckPlan {
  readonly checks: readonly string[];
  /** For each check. */
  readonly timeoutMs: number;
}

/** A failure stops none of the later checks: one round of rework should see them all. */
export async function runChecks(
  records: string,
  checks: readonly string[],
  options: CommandOptions,
): Promise<CommandResult[]> {
  const results: CommandResult[] = [];
  for (const check of checks) results.push(await runRecorded(records, check, options));
  return results;
}

export async function inspect(lane: Lane, plan: CheckPlan, signal?: AbortSignal): Promise<Inspection> {
  signal?.throwIfAborted();
  const { site } = lane;
  const runIn = (cwd: string): Promise<CommandResult[]> =>
    runChecks(lane.commands, plan.checks, { cwd, env: site.env, timeoutMs: plan.timeoutMs, signal });

  if (site.workspace.mode === "in-place") {
    const checks = await runIn(site.workspace.project);
    const tree = await projectTree(site);
    return { tree, checks, changes: await describeChanges(site, tree, plan.checks) };
  }
  await finishPendingMerge(lane);
  const tip = await bringToTip(lane, { underReview: true });

  async function check(): Promise<CommandResult[]> {
    const checks = await runIn(lane.directory);
    // The reviewer is to see the result, not what a formatter among the checks made of it.
    if (checks.length > 0) await bringToTip(lane, { underReview: true });
    return checks;
  }
  /** Reads only commits, so it need not wait for the checks. */
  async function describe(): Promise<Omit<Inspection, "checks">> {
    const tree = await treeOf(site.git, tip);
    return { tree, changes: await describeChanges(site, tree, plan.checks) };
  }
  const [checking, describing] = [check(), describe()];
  // Neither may outlast the hold on the lane, even if the other fails.
  await Promise.allSettled([checking, describing]);
  return { checks: await checking, ...(await describing) };
}

export async function compare(lane: Lane, earlier: string): Promise<TreeComparison> {
  const { site } = lane;
  const inPlace = site.workspace.mode === "in-place";
  if (!inPlace) await requireIntact(lane);
  const tree = inPlace ? await projectTree(site) : await trackedTree(lane);
  return { tree, changedFiles: await pathsBetween(site.git, earlier, tree) };
}

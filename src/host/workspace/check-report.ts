import type { CheckReport } from "../../contract/checks.ts";
import type { CommandResult, TreeComparison } from "../../contract/workspace.ts";
import { runRecorded } from "../checks/orphans.ts";
import { type CommandOptions, runCommand } from "../checks/run-command.ts";
import { describeChanges } from "./changes.ts";
import { openCheckDirectory } from "./check-directory.ts";
import { commandOptions } from "./command-options.ts";
import { printable } from "./file-names.ts";
import { pathsBetween, treeOf } from "./history.ts";
import { type LocalWorkspace, tipOf } from "./local-workspace.ts";
import { projectTree } from "./project-tree.ts";
import { tryChecks } from "./trial-checks.ts";
import { bringToTip, inWorktree, requireIntact, trackedTree, type Worktree } from "./worktree.ts";
import type { WorktreeNeeds } from "./worktree-opening.ts";

export interface CheckPlan {
  readonly checks: readonly string[];
  /** Scripts to try out after the checks. Never in place. */
  readonly trials?: readonly string[] | undefined;
  /** For each check. */
  readonly timeoutMs: number;
  /** What the check directory needs. Without it, the checks run in the first worktree as it was set up. */
  readonly preparation?: Omit<WorktreeNeeds, "timeoutMs">;
}

type Checked = Pick<CheckReport, "checks" | "setupFailure" | "adopted">;

/** A failure stops none of the later checks: one round of rework should see them all. */
async function runEach(
  records: string,
  checks: readonly string[],
  options: CommandOptions,
): Promise<CommandResult[]> {
  const results: CommandResult[] = [];
  for (const check of checks) results.push(await runRecorded(records, check, options));
  return results;
}

/**
 * Runs checks on the user's own files, which must not change, and returns only results that say something of them.
 * What the checks write goes to an overlay. Where the system has none, a failure may come from the read-only files and
 * is left out. Without a sandbox, nothing runs.
 */
export async function checkProject(
  run: Parameters<typeof commandOptions>[0],
  records: string,
  { checks, timeoutMs }: CheckPlan,
  signal?: AbortSignal,
): Promise<CommandResult[]> {
  const optionsWith = (checkout: "overlay" | "read-only"): Promise<CommandOptions> =>
    commandOptions(run, run.project, timeoutMs, signal, { readOnly: [], hiddenFiles: [], checkout });
  const overlaid = await optionsWith("overlay");
  if (!overlaid.sandbox) return [];
  if ((await runCommand(":", overlaid)).status === "passed") return runEach(records, checks, overlaid);
  const results = await runEach(records, checks, await optionsWith("read-only"));
  return results.filter(({ status }) => status === "passed");
}

export async function runChecks(
  workspace: LocalWorkspace,
  plan: CheckPlan,
  signal?: AbortSignal,
): Promise<CheckReport> {
  signal?.throwIfAborted();
  const { checks, trials = [], timeoutMs, preparation } = plan;
  const runIn = async (cwd: string, { commands }: Worktree): Promise<CommandResult[]> =>
    runEach(commands, checks, await commandOptions(workspace, cwd, timeoutMs, signal));

  if (workspace.mode === "in-place") {
    return inWorktree(workspace, 1, async (worktree) => {
      const results = await runIn(workspace.project, worktree);
      const tree = await projectTree(workspace);
      return { tree, checks: results, changes: await describeChanges(workspace, tree, checks) };
    });
  }
  const tip = await tipOf(workspace);

  async function check(): Promise<Checked> {
    if (checks.length + trials.length === 0) return { checks: [] };
    return inWorktree(workspace, preparation ? "check" : 1, async (worktree) => {
      const needs = { setup: [], carry: [], ...preparation, timeoutMs };
      const opening = await openCheckDirectory(worktree, tip, needs, signal);
      if (opening.status === "setup_failed") return notRun(checks, opening.result);
      const results = await runIn(opening.directory, worktree);
      if (trials.length === 0) return { checks: results };
      const options = await commandOptions(workspace, opening.directory, timeoutMs, signal);
      return { checks: results, adopted: await tryChecks(worktree, trials, options) };
    });
  }
  async function describe(): Promise<Pick<CheckReport, "tree" | "changes">> {
    const tree = await treeOf(workspace.git, tip);
    return { tree, changes: await describeChanges(workspace, tree, checks) };
  }
  const checking = check();
  const showingReviewer = inWorktree(workspace, 1, (worktree) => bringToTip(worktree, { underReview: true }));
  const describing = describe();
  // None may outlast this call, even if another fails.
  await Promise.allSettled([checking, showingReviewer, describing]);
  await showingReviewer;
  return { ...(await checking), ...(await describing) };
}

/** A change that breaks the setup fails every check, and so goes back to an implementer. */
function notRun(checks: readonly string[], setupFailure: CommandResult): Checked {
  const output = `Not run, because the setup command \`${setupFailure.command}\` failed:\n${setupFailure.output}`;
  return { checks: checks.map((command) => ({ ...setupFailure, command, output })), setupFailure };
}

/** Reads the files that the reviewer has seen. */
export async function compare(worktree: Worktree, earlier: string): Promise<TreeComparison> {
  const { workspace } = worktree;
  const inPlace = workspace.mode === "in-place";
  if (!inPlace) await requireIntact(worktree);
  const tree = inPlace ? await projectTree(workspace) : await trackedTree(worktree);
  return { tree, changedFiles: (await pathsBetween(workspace.git, earlier, tree)).map(printable) };
}

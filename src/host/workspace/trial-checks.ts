import { runRecorded } from "../checks/orphans.ts";
import type { CommandOptions } from "../checks/run-command.ts";
import { treeOf } from "./history.ts";
import { bringToTip, type Worktree, workTree } from "./worktree.ts";

/** A script that takes longer may be watching for changes, and the implementers wait for it. */
const TRIAL_PATIENCE_MS = 120_000;

/** Runs each script on the worktree's commit, and returns those that ended, passed and changed no file. */
export async function tryChecks(
  worktree: Worktree,
  trials: readonly string[],
  options: CommandOptions,
): Promise<string[]> {
  const timeoutMs = Math.min(options.timeoutMs, TRIAL_PATIENCE_MS);
  const adopted: string[] = [];
  for (const command of trials) {
    const tree = await treeOf(worktree.git, await bringToTip(worktree, { underReview: false }));
    const { status } = await runRecorded(worktree.commands, command, { ...options, timeoutMs });
    if (status === "passed" && (await workTree(worktree)) === tree) adopted.push(command);
  }
  return adopted;
}

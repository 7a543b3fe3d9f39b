import { runCheck } from "../../checks/run-check.ts";
import { treeOf } from "../git/history.ts";
import { checkOut, workTree } from "../worktrees/worktree.ts";
import type { Baselines } from "./baselines.ts";
import type { CheckRunner } from "./check-runner.ts";
import type { RememberedBaselines } from "./remembered-baselines.ts";

/** A script that takes longer may be watching for changes, and the implementers wait for it. */
const TRIAL_PATIENCE_MS = 120_000;

/**
 * Runs each script in the check directory as the checks left it, and returns those that ended, passed and changed no
 * file. Given `baselines`, the commit is the base, and their runs are saved there.
 */
export async function tryChecks(
  runner: CheckRunner,
  commit: string,
  trials: readonly string[],
  { remembered, baselines }: { remembered: RememberedBaselines; baselines?: Baselines },
): Promise<string[]> {
  const { worktree } = runner;
  const options = await runner.optionsIn(worktree.directory);
  const timeoutMs = Math.min(options.timeoutMs, TRIAL_PATIENCE_MS);
  const tree = await treeOf(worktree.git, commit);
  const adopted: string[] = [];
  for (const command of trials) {
    if (await remembered.recall(tree, command)) {
      adopted.push(command);
      continue;
    }
    await checkOut(worktree, commit);
    const run = await runCheck(command, { ...options, timeoutMs });
    if (run.result.status !== "passed" || (await workTree(worktree)) !== tree) continue;
    adopted.push(command);
    await baselines?.save(command, { run, rewritten: [] });
    await remembered.remember(tree, { run, rewritten: [] });
  }
  return adopted;
}

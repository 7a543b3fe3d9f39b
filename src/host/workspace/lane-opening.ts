import { realpath } from "node:fs/promises";
import type { LaneOpening } from "../../contract/workspace.ts";
import { runRecorded } from "../checks/orphans.ts";
import { carryInto, untrackedIn } from "./extras.ts";
import { finishPendingMerge } from "./merging.ts";
import { bringToTip, type Worktree } from "./worktree.ts";

export interface WorktreeNeeds {
  readonly setup: readonly string[];
  /** Globs, relative to the project. */
  readonly carry: readonly string[];
  /** For each setup command. */
  readonly timeoutMs: number;
}

/** Setup counts as done only once all of it has passed. After a failure or a crash it starts over. */
export async function openWorktree(
  worktree: Worktree,
  needs: WorktreeNeeds,
  signal?: AbortSignal,
): Promise<LaneOpening> {
  signal?.throwIfAborted();
  await finishPendingMerge(worktree);
  await bringToTip(worktree, { underReview: false });
  const directory = await realpath(worktree.directory);
  if (worktree.state.stage === "set-up") return { status: "open", directory };

  const carried = await carryInto(worktree.workspace, worktree.folder, needs.carry);
  await worktree.save({ extras: carried });
  const options = { cwd: directory, env: worktree.workspace.env, timeoutMs: needs.timeoutMs, signal };
  for (const command of needs.setup) {
    const result = await runRecorded(worktree.commands, command, options);
    if (result.status !== "passed") return { status: "setup_failed", result };
  }
  if (needs.setup.length > 0) {
    await worktree.save({ extras: [...new Set([...carried, ...(await untrackedIn(worktree.git))])] });
    // Undoes what setup did to tracked files, such as a rewritten lock file.
    await bringToTip(worktree, { underReview: false });
  }
  await worktree.save({ stage: "set-up" });
  return { status: "open", directory };
}

import { join } from "node:path";
import type { CommandResult, WorktreeOpening } from "../../../contract/workspace.ts";
import { removeAll } from "../../files.ts";
import { pathsBetween } from "../git/history.ts";
import { installs, readByInstall } from "../worktrees/install-inputs.ts";
import { removeLeftovers } from "../worktrees/leftovers.ts";
import { releaseWorktree } from "../worktrees/releasing.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { hasOtherSetup, openWorktree, type WorktreeNeeds } from "../worktrees/worktree-opening.ts";
import { staleCopies } from "./stale-builds.ts";

/**
 * Brings the check directory to a commit. Nothing that an implementer or an earlier check built is there, and
 * the directory is made anew if the change may have outdated what its setup made.
 */
export async function openCheckDirectory(
  worktree: Worktree,
  commit: string,
  needs: WorktreeNeeds,
  signal?: AbortSignal,
): Promise<WorktreeOpening> {
  if (worktree.name !== "check") return openWorktree(worktree, needs, signal, commit);
  if (
    worktree.state.lacksExtras ||
    hasOtherSetup(worktree, needs) ||
    (await isSetupOutdated(worktree, commit, needs.setup))
  )
    await releaseWorktree(worktree);
  await removeLeftovers(worktree);
  await worktree.save({ setUpOn: commit, lacksExtras: false });
  const opening = await openWorktree(worktree, needs, signal, commit);

  // The user's build output may be carried, with the copy of a source that the change deletes.
  const stale = (await staleCopies(worktree.workspace, commit, worktree.git)).filter(
    ({ isTracked }) => !isTracked,
  );
  if (stale.length > 0) await worktree.save({ lacksExtras: true });
  for (const { path } of stale) await removeAll(join(worktree.folder, path));
  return opening;
}

/** The result of a command for which the check directory could not be set up. */
export function failedInSetup(command: string, setup: CommandResult): CommandResult {
  const output = `Not run, because the setup command \`${setup.command}\` failed:\n${setup.output}`;
  return { ...setup, command, output };
}

async function isSetupOutdated(
  { workspace: { git }, state }: Worktree,
  tip: string,
  setup: readonly string[],
): Promise<boolean> {
  const { stage, setUpOn = tip, setupReadsCode = true } = state;
  if (setup.length === 0 || stage === "absent") return false;
  const changed = await pathsBetween(git, setUpOn, tip);
  if (changed.length === 0) return false;
  return (
    changed.some((path) => readByInstall.test(path)) ||
    setup.some((command) => !installs.test(command)) ||
    setupReadsCode
  );
}

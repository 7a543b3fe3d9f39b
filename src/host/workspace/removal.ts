import type { Removal } from "../../contract/workspace.ts";
import { entryAt, removeAll, writeRecord } from "../files.ts";
import {
  deleteRecoveryRefs,
  deleteUserBranch,
  readUserBranch,
  tipOfUserBranch,
} from "./commits/user-refs.ts";
import { isAncestor, pathsBetween, resolveRevision } from "./git/history.ts";
import { dropReservation } from "./landing/landing-lock.ts";
import { settleLanding } from "./landing/landing-record.ts";
import { takeCommand } from "./landing/take-command.ts";
import {
  branchRef,
  type HostEnvironment,
  type LocalWorkspace,
  localWorkspace,
  setHead,
  setRef,
  unmergedBranch,
} from "./local-workspace.ts";
import type { WorkspaceRecord } from "./record.ts";
import { keepCandidates } from "./worktrees/candidates.ts";
import { keepLeftOut } from "./worktrees/left-out.ts";
import { finishPendingMerge } from "./worktrees/merging.ts";
import { releaseWorktree } from "./worktrees/releasing.ts";
import { withUnfinishedWork } from "./worktrees/unfinished-work.ts";
import { inWorktree, isIntact, type Worktree, worktreeNumbers } from "./worktrees/worktree.ts";

export interface RemovalTerms {
  /** The run was accepted and its change delivered, so what the reviewer left behind is nobody's work. */
  readonly landed: boolean;
  /** Also drops work that has not landed, and the recovery copy of a run in place. */
  readonly force: boolean;
}

export async function removeWorkspace(
  host: HostEnvironment,
  record: WorkspaceRecord,
  { landed, force }: RemovalTerms,
): Promise<Removal> {
  const workspace = localWorkspace(host, record);
  const { paths } = workspace;
  const mayKeep = !force && !record.discarded;
  const hasCandidates = mayKeep && workspace.mode === "worktree" && (await keepCandidates(workspace));
  let worktrees = 0;
  for (const number of await worktreeNumbers(workspace)) {
    await inWorktree(workspace, number, async (worktree) => {
      const isExpendable = hasCandidates || (landed && worktree.state.underReview);
      if (mayKeep && (await isIntact(worktree))) {
        if (!isExpendable) await keepUnmergedWork(worktree);
        await keepLeftOut(worktree);
      }
      if (await entryAt(worktree.folder)) worktrees += 1;
      await releaseWorktree(worktree);
    });
  }
  if (workspace.mode === "worktree")
    for (const name of ["plan", "check"] as const) await inWorktree(workspace, name, releaseWorktree);
  await removeAll(paths.worktrees);
  await removeAll(paths.scratch);

  const last = await settleLanding(workspace);
  await dropReservation(workspace);
  const isDelivered = Boolean(last?.applied || last?.mergeable);
  const holdsWork = mayKeep && workspace.mode === "worktree" && (await holdsOnlyCopy(workspace, isDelivered));
  const keptBranch = await removeUserRefs(workspace, { force, isSpent: Boolean(last?.applied) });
  // Outside git, the run's repository is the recovery copy of a run in place.
  const isRecoveryCopy = mayKeep && workspace.mode === "in-place" && !workspace.user;
  if (!holdsWork && !isRecoveryCopy) {
    await writeRecord(paths.record, { ...record, discarded: true });
    await removeAll(paths.repository);
  }
  if (force) await removeAll(paths.leftOut);
  return {
    worktrees,
    ...((await entryAt(paths.leftOut)) && { leftOut: paths.leftOut }),
    ...(keptBranch && { keptBranch }),
    ...(holdsWork && { takeCommand: takeCommand(workspace) }),
  };
}

/** Worktrees that conflict are kept with markers, and each one's own commit stays reachable as a parent. */
async function keepUnmergedWork(worktree: Worktree): Promise<void> {
  const { workspace, git, state } = worktree;
  if (await resolveRevision(git, branchRef(workspace))) await finishPendingMerge(worktree);
  const kept = await withUnfinishedWork(worktree, (await resolveRevision(git, "HEAD")) ?? state.start);
  if (!kept) return;
  const ref = branchRef({ branch: unmergedBranch(workspace) });
  await setRef(workspace, ref, kept);
  await setHead(workspace, ref);
}

async function holdsOnlyCopy(workspace: LocalWorkspace, isDelivered: boolean): Promise<boolean> {
  const { git, base } = workspace;
  const [work, tip] = await Promise.all([
    resolveRevision(git, "HEAD"),
    resolveRevision(git, branchRef(workspace)),
  ]);
  if (!work || (isDelivered && work === tip)) return false;
  return (await pathsBetween(git, base, work)).length > 0;
}

/** Returns the branch that stays in the user's repository. */
async function removeUserRefs(
  workspace: LocalWorkspace,
  { force, isSpent }: { force: boolean; isSpent: boolean },
): Promise<string | undefined> {
  const { user, base, mode } = workspace;
  if (!user || !(await entryAt(user.gitDir)) || !(await entryAt(user.git.folder))) return undefined;
  if (force || (isSpent && mode === "worktree")) await deleteRecoveryRefs(workspace, user);
  if (mode === "in-place") return undefined;

  const branch = await readUserBranch(workspace);
  if (
    branch &&
    (force || isSpent || branch.commit === base || (await isAncestor(user.git, branch.commit, "HEAD")))
  )
    await deleteUserBranch(user, branch);
  // A cleanup by 0.1.0 put unmerged work in the user's repository.
  const name = unmergedBranch(workspace);
  const commit = await tipOfUserBranch(user, name);
  if (commit && force) await deleteUserBranch(user, { name, commit });

  for (const each of branch ? [name, branch.name] : [name])
    if (await tipOfUserBranch(user, each)) return each;
  return undefined;
}

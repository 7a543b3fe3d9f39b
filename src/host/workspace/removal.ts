import type { Removal } from "../../contract/workspace.ts";
import { entryAt, removeAll, writeRecord } from "./files.ts";
import { commitTree, isAncestor, mergeCommits, pathsBetween, resolveRevision, treeOf } from "./history.ts";
import { afterLastLanding } from "./landing.ts";
import { resultRef } from "./landing-command.ts";
import { deleteWorktree, inLane, isIntact, type Lane, laneNumbers, workTree } from "./lane.ts";
import { finishPendingMerge } from "./merging.ts";
import { branchRef, type Site, setRef, unlockRef } from "./site.ts";

export interface RemovalTerms {
  /** The branch's work has reached the user's tree. */
  readonly landed: boolean;
  /** Also drops unlanded work, and the recovery copy of a run in place. */
  readonly force: boolean;
}

export async function removeWorkspace(site: Site, terms: RemovalTerms): Promise<Removal> {
  const { workspace, paths } = site;
  const hasRepository = Boolean(
    (await entryAt(site.repository.gitDir)) && (await entryAt(site.repository.root)),
  );
  let worktrees = 0;
  for (const number of await laneNumbers(site)) {
    await inLane(site, number, async (lane) => {
      // What a reviewer left behind in an accepted tree is nobody's work.
      const expendable = terms.force || (terms.landed && lane.state.underReview);
      if (!expendable && (await isIntact(lane))) await keepUnmergedWork(lane, number);
      if (await entryAt(lane.folder)) worktrees += 1;
      await deleteWorktree(lane);
    });
  }
  await removeAll(paths.worktrees);
  await removeAll(paths.scratch);
  if (terms.force)
    await writeRecord(paths.record, { workspace, repository: site.repository, discarded: true });
  if (!hasRepository) return { worktrees };

  if (workspace.mode === "worktree") {
    const keptBranch = await removeBranches(site, terms);
    return { worktrees, ...(keptBranch && { keptBranch }) };
  }
  if (terms.force && workspace.recoveryRef) await deleteRef(site, workspace.recoveryRef);
  if (terms.force) await removeAll(paths.privateRepository);
  return { worktrees };
}

/** Apart from the run's branch, which holds only what was handed in. */
function unmergedBranch({ workspace }: Site): string {
  return `${workspace.branch}-unmerged`;
}

/** Lanes that conflict are kept with markers, and each lane's own commit stays reachable as a parent. */
async function keepUnmergedWork(lane: Lane, number: number): Promise<void> {
  const { site } = lane;
  const { git } = site;
  const tip = await resolveRevision(git, branchRef(site));
  if (tip) await finishPendingMerge(lane);
  const { start } = lane.state;
  const work = await workTree(lane);
  if (work === (await treeOf(git, start))) return;

  const ref = `refs/heads/${unmergedBranch(site)}`;
  const onto = (await resolveRevision(git, ref)) ?? tip ?? start;
  const own = await commitTree(git, work, [start], `Unmerged work of lane ${number}`);
  if (onto === start) return setRef(site, ref, own);
  const { tree } = await mergeCommits(git, own, onto);
  await setRef(
    site,
    ref,
    await commitTree(git, tree, [onto, own], `Keep the unmerged work of lane ${number}`),
  );
}

/** Returns the branch that stays. Where both do, the one with unmerged work holds the other. */
async function removeBranches(site: Site, { landed, force }: RemovalTerms): Promise<string | undefined> {
  const { git, workspace } = site;
  const last = await afterLastLanding(site, async (landing) => landing);
  const tip = await resolveRevision(git, branchRef(site));
  const spent =
    force ||
    !tip ||
    (last ? last.applied && last.tip === tip : landed) ||
    (await pathsBetween(git, workspace.base, tip)).length === 0 ||
    (await isAncestor(git, tip, "HEAD"));
  if (spent) {
    await deleteRef(site, resultRef(site));
    await deleteBranch(site, `${workspace.branch}`);
  }
  if (force) await deleteBranch(site, unmergedBranch(site));
  for (const branch of [unmergedBranch(site), workspace.branch]) {
    if (await resolveRevision(git, `refs/heads/${branch}`)) return branch;
  }
  return undefined;
}

/** Git refuses while the user has the branch checked out, and then it is reported as kept. */
async function deleteBranch({ git, repository }: Site, branch: string): Promise<void> {
  await unlockRef(repository, `refs/heads/${branch}`);
  await git.attempt(["branch", "--delete", "--force", "--", branch]);
}

async function deleteRef({ git, repository }: Site, ref: string): Promise<void> {
  if (!(await resolveRevision(git, ref))) return;
  await unlockRef(repository, ref);
  await git.run(["update-ref", "-d", ref]);
}

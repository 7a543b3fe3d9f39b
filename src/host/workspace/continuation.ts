import { readUserBranch } from "./commits/user-refs.ts";
import { commitTree, mergeTrees, resolveRevision, treeOf } from "./git/history.ts";
import { inherit, type Parent, type Start, wasApplied } from "./inheritance.ts";
import { type LocalWorkspace, type Repositories, tipOf } from "./local-workspace.ts";
import { candidatesOf } from "./worktrees/candidate-refs.ts";
import { withUnfinishedWork } from "./worktrees/unfinished-work.ts";
import { inWorktree, isIntact, worktreeNumbers } from "./worktrees/worktree.ts";

// What a follow-up begins with: all the work of its parent that is not in the user's files, handed in or not.

/** Whether the user has merged, squashed or picked all of the parent's branch into the one that they are on. */
export async function isMerged(
  { user }: Repositories,
  { workspace, hasRepository }: Parent,
): Promise<boolean> {
  const branch = await readUserBranch(workspace);
  if (!user || !branch?.onto || (hasRepository && branch.tip !== (await tipOf(workspace)))) return false;
  const { code, stdout } = await user.git.attempt(["cherry", "HEAD", branch.commit, branch.onto]);
  return code === 0 && !/^\+/m.test(stdout.toString());
}

/** The parent's base and steps, and one more commit for what its workers had not handed in. */
export async function inheritAll(repositories: Repositories, parent: Parent): Promise<Start> {
  // Written to the parent's repository first, so that the objects are among those that are linked.
  const tree = parent.hasRepository && !(await wasApplied(parent)) && (await wholeWork(parent.workspace));
  const start = await inherit(repositories, parent);
  const { git } = repositories;
  if (!tree || tree === (await treeOf(git, start.tip))) return start;
  return { ...start, tip: await commitTree(git, tree, [start.tip], "Work that was not handed in") };
}

/** The inherited work on the user's files as they are now. If the two conflict, it stays where it was made. */
export async function rebased({ git }: Repositories, inherited: Start, now: Start): Promise<Start> {
  const { base, tip } = inherited;
  if ((await treeOf(git, base)) === (await treeOf(git, now.base)) && inherited.head === now.head)
    return inherited;
  const { tree, conflicts } = await mergeTrees(git, { base, ours: now.base, theirs: tip });
  if (conflicts.length > 0) return inherited;
  if (tree === (await treeOf(git, now.base))) return now;
  return { ...now, tip: await commitTree(git, tree, [now.base], "The work of the run before") };
}

async function wholeWork(workspace: LocalWorkspace): Promise<string> {
  const { git } = workspace;
  const [firstCandidate] = (await candidatesOf(workspace)).values();
  if (firstCandidate) return treeOf(git, firstCandidate);
  // After a cleanup, HEAD has what was in the worktrees.
  let whole = (await resolveRevision(git, "HEAD")) ?? (await tipOf(workspace));
  for (const number of await worktreeNumbers(workspace))
    await inWorktree(workspace, number, async (worktree) => {
      if (worktree.state.underReview || !(await isIntact(worktree))) return;
      whole = (await withUnfinishedWork(worktree, whole)) ?? whole;
    });
  return treeOf(git, whole);
}

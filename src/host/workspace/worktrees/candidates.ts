// What becomes of the candidates: one is adopted, or the run ends before it has chosen.
import { dirname, join } from "node:path";
import { writePatch } from "../checking/changes.ts";
import { pathsBetween, resolveRevision } from "../git/history.ts";
import {
  branchRef,
  type LocalWorkspace,
  setHead,
  setRef,
  tipOf,
  unmergedBranch,
} from "../local-workspace.ts";
import { candidatesOf, setCandidate } from "./candidate-refs.ts";
import { withoutRollbacks } from "./rollback.ts";
import { bringToTip, inWorktree, isIntact, type Worktree, workTree, worktreeNumbers } from "./worktree.ts";

/** The workspace, with this candidate's patch file in place of the run's. */
export function withPatchOf(workspace: LocalWorkspace, worktree: Worktree["name"]): LocalWorkspace {
  const patchFile = join(dirname(workspace.paths.patchFile), `candidate-${worktree}.patch`);
  return { ...workspace, paths: { ...workspace.paths, patchFile } };
}

/** Moves the branch to the winner. What the others made stays only in their patch files. */
export async function adoptCandidate(workspace: LocalWorkspace, winner: number): Promise<void> {
  const candidates = await candidatesOf(workspace);
  const commit = candidates.get(winner);
  if (commit !== (await tipOf(workspace))) await saveUnfinished(workspace, candidates);
  if (commit) await setRef(workspace, branchRef(workspace), commit);
  for (const number of await worktreeNumbers(workspace))
    await inWorktree(workspace, number, async (worktree) => {
      if (await isIntact(worktree)) await bringToTip(worktree, { underReview: false });
    });
  // The winner goes last, so that a removal after a crash never offers a loser.
  for (const number of [...candidates.keys()].sort((a, b) => Number(a === winner) - Number(b === winner)))
    await setCandidate(workspace, number, undefined);
}

/**
 * For a run that ends before it has chosen. Candidates exclude each other, so the take command gets only the first,
 * and each has its patch file. Returns whether there are any.
 */
export async function keepCandidates(workspace: LocalWorkspace): Promise<boolean> {
  const candidates = await candidatesOf(workspace);
  const commits = [...candidates.values()];
  const [first] = commits;
  if (!first) return false;
  for (const [number, commit] of candidates) await writePatch(withPatchOf(workspace, number), commit);
  await saveUnfinished(workspace, candidates);
  const tip = await resolveRevision(workspace.git, branchRef(workspace));
  if (!commits.some((commit) => commit === tip)) {
    const ref = branchRef({ branch: unmergedBranch(workspace) });
    await setRef(workspace, ref, first);
    await setHead(workspace, ref);
  }
  return true;
}

/** Writes a patch file for each worktree that has work and has not handed it in. */
async function saveUnfinished(
  workspace: LocalWorkspace,
  handedIn: ReadonlyMap<number, string>,
): Promise<void> {
  for (const number of await worktreeNumbers(workspace))
    await inWorktree(workspace, number, async (worktree) => {
      if (handedIn.has(number) || !(await isIntact(worktree))) return;
      const { tree } = await withoutRollbacks(worktree, await workTree(worktree));
      const changed = await pathsBetween(workspace.git, worktree.state.start, tree);
      if (changed.length > 0) await writePatch(withPatchOf(workspace, number), tree);
    });
}

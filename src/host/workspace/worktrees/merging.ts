import type { Merge } from "../../../contract/workspace.ts";
import { printable } from "../../file-names.ts";
import { exclusively } from "../exclusive.ts";
import {
  blobsBetween,
  commitTree,
  conflictPath,
  isAncestor,
  mergeCommits,
  OWN_MARKER,
  pathsBetween,
} from "../git/history.ts";
import { branchRef, setRef, tipOf } from "../local-workspace.ts";
import { projectTree } from "../project-tree.ts";
import { setCandidate } from "./candidate-refs.ts";
import { recordLeftOut } from "./left-out.ts";
import { withoutLockedEdits } from "./locked-files.ts";
import { type ExpectedFiles, newFilesToShow } from "./new-files.ts";
import { type OwnWork, withoutRollbacks } from "./rollback.ts";
import { inheritedConflictsIn } from "./unfinished-work.ts";
import { isIntact, type MergePlan, requireIntact, type Worktree, workTree } from "./worktree.ts";
import { showCommit } from "./worktree-git.ts";

const anyMarker = /^(<{7,}|>{7,})(\s|$)/gm;
const ownMarker = new RegExp(OWN_MARKER, "gm");

export interface MergeTerms {
  readonly key: string;
  readonly message: string;
  readonly showNewFiles?: ExpectedFiles | undefined;
  /** Any edit to these files is undone first, in the worktree too. */
  readonly locked?: readonly string[] | undefined;
  /** Keeps the work as this worktree's candidate, and leaves the branch as it is. */
  readonly asCandidate?: boolean | undefined;
}

function answerTo(worktree: Worktree, key: string): Merge | undefined {
  return worktree.state.answers.find((given) => given.key === key)?.answer;
}

async function answer(
  worktree: Worktree,
  key: string,
  merge: Merge,
  change: Partial<Worktree["state"]> = {},
): Promise<Merge> {
  await worktree.save({ ...change, answers: [...worktree.state.answers, { key, answer: merge }] });
  return merge;
}

export async function mergeInPlace(
  worktree: Worktree,
  key: string,
  expected?: ExpectedFiles,
): Promise<Merge> {
  const known = answerTo(worktree, key);
  if (known) return known;
  const tree = await projectTree(worktree.workspace);
  const newFiles = await newFilesToShow(worktree, tree, expected);
  if (newFiles.length > 0) return answer(worktree, key, { status: "new_files", files: newFiles });
  const files = (await pathsBetween(worktree.workspace.git, worktree.state.start, tree)).map(printable);
  return answer(worktree, key, files.length > 0 ? { status: "merged", files } : { status: "unchanged" }, {
    start: tree,
  });
}

/** Each step becomes one commit on the branch. The merge is decided and saved before anything is changed. */
export async function mergeWorktree(
  worktree: Worktree,
  { key, message, showNewFiles: expected, locked, asCandidate }: MergeTerms,
): Promise<Merge> {
  await finishPendingMerge(worktree);
  const known = answerTo(worktree, key);
  if (known) return known;
  await requireIntact(worktree);

  const { git } = worktree;
  const { start, conflicts } = worktree.state;
  await recordLeftOut(worktree);
  const onDisk = await workTree(worktree);
  const own = await withoutRollbacks(worktree, onDisk);
  if (own.restored.length + own.conflicts.length > 0) return returnRestored(worktree, key, onDisk, own);
  const { tree: work, reverted } = await withoutLockedEdits(worktree, own.tree, locked);
  const undone = reverted.length > 0 && { reverted };
  const leaveBranch = async (answer: Merge): Promise<Merge> => {
    const plan: MergePlan = { key, answer, work: onDisk, tree: work, from: start, to: start };
    await worktree.save({ pending: plan });
    return carryOut(worktree, plan, start);
  };
  const inherited = await inheritedConflictsIn(worktree.workspace, work);
  if (inherited.length > 0) return answer(worktree, key, { status: "conflict", files: inherited });
  const files = (await pathsBetween(git, start, work)).map(printable);
  if (files.length === 0) {
    // Settling a conflict wholly in favour of the branch is work too.
    const merge: Merge = conflicts.length > 0 ? { status: "merged", files } : { status: "unchanged" };
    if (asCandidate) await setCandidate(worktree.workspace, worktree.name, undefined);
    return undone ? leaveBranch({ ...merge, ...undone }) : answer(worktree, key, merge, { conflicts: [] });
  }
  const unresolved = await withMarkers(worktree, work);
  if (unresolved.length > 0) return answer(worktree, key, { status: "conflict", files: unresolved });
  const newFiles = await newFilesToShow(worktree, work, expected);
  if (newFiles.length > 0) return answer(worktree, key, { status: "new_files", files: newFiles });

  const step = await commitTree(git, work, [start], message);
  if (asCandidate) {
    await setCandidate(worktree.workspace, worktree.name, step);
    return leaveBranch({ status: "merged", files, ...undone });
  }
  return withBranch(worktree, async () => {
    const from = await tipOf(worktree.workspace);
    const merged = from === start ? { tree: work, conflicts: [] } : await mergeCommits(git, step, from);
    const plan: MergePlan = {
      key,
      work: onDisk,
      tree: merged.tree,
      from,
      to: step,
      answer: { status: "merged", files, ...undone },
    };
    if (merged.conflicts.length > 0) {
      plan.to = from;
      plan.answer = { status: "conflict", files: merged.conflicts.map(printable) };
    } else if (from !== start) plan.to = await commitTree(git, merged.tree, [from], message);
    await worktree.save({ pending: plan });
    return carryOut(worktree, plan, from);
  });
}

/** Puts back in the worktree what the worker rolled back. The branch stays as it is. */
async function returnRestored(worktree: Worktree, key: string, work: string, own: OwnWork): Promise<Merge> {
  const { start, restored = [] } = worktree.state;
  const conflicts = own.conflicts.map(printable);
  const files = [...new Set([...own.restored.map(printable), ...conflicts])];
  const answer: Merge = { status: "restored", files, conflicts };
  const plan: MergePlan = { key, answer, work, tree: own.tree, from: start, to: start };
  await worktree.save({ pending: plan, restored: [...restored, ...own.restored, ...own.conflicts] });
  return carryOut(worktree, plan, start);
}

/** Completes a merge that a crash interrupted, or drops it if the branch has moved on without it. */
export async function finishPendingMerge(worktree: Worktree): Promise<void> {
  const plan = worktree.state.pending;
  if (!plan) return;
  await withBranch(worktree, async () => {
    const tip = await tipOf(worktree.workspace);
    if (tip === plan.from || (await isAncestor(worktree.workspace.git, plan.to, tip)))
      await carryOut(worktree, plan, tip);
    else await worktree.save({ pending: undefined });
  });
}

function withBranch<Result>({ workspace }: Worktree, work: () => Promise<Result>): Promise<Result> {
  return exclusively(`branch of ${workspace.paths.state}`, work);
}

async function carryOut(worktree: Worktree, plan: MergePlan, tip: string): Promise<Merge> {
  if (tip === plan.from && plan.to !== tip)
    await setRef(worktree.workspace, branchRef(worktree.workspace), plan.to);
  if (await isIntact(worktree)) {
    if (plan.tree !== plan.work) {
      // With the step's new files in the index, git also removes those that the merge moved.
      await worktree.git.run(["read-tree", "--reset", plan.work]);
      await worktree.git.run(["read-tree", "--reset", "-u", plan.tree]);
    }
    await worktree.git.run(["read-tree", "--reset", plan.to]);
    await showCommit(worktree.workspace, worktree, plan.to);
  }
  // Putting the user's work back settles no earlier conflict.
  const earlier = plan.answer.status === "restored" ? worktree.state.conflicts : [];
  const conflicts = [...new Set([...earlier, ...conflictsOf(plan.answer)])];
  return answer(worktree, plan.key, plan.answer, { start: plan.to, conflicts, pending: undefined });
}

function conflictsOf(merge: Merge): string[] {
  if (merge.status === "restored") return merge.conflicts;
  return merge.status === "conflict" ? merge.files : [];
}

/** Only added lines count, because a file may show conflict markers on purpose. A new file may be a conflicting one, renamed. */
export async function withMarkers({ git, state }: Worktree, work: string): Promise<string[]> {
  if (state.conflicts.length === 0) return [];
  const count = async (markers: RegExp, blob: string | undefined): Promise<number> =>
    blob ? ((await git.run(["cat-file", "blob", blob])).match(markers)?.length ?? 0) : 0;
  const files: string[] = [];
  for (const [path, { before, after }] of await blobsBetween(git, state.start, work)) {
    const name = printable(path);
    const markers = state.conflicts.includes(name) ? anyMarker : !before && ownMarker;
    const isMovedAside = state.conflicts.includes(name) && conflictPath(name) !== name;
    if (isMovedAside) files.push(name);
    else if (markers && (await count(markers, after)) > (await count(markers, before))) files.push(name);
  }
  return files;
}

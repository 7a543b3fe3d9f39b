import type { BaseUpdate } from "../../../contract/landing.ts";
import { printable } from "../../file-names.ts";
import { writeRecord } from "../../files.ts";
import { exclusively } from "../exclusive.ts";
import {
  commitsBetween,
  commitTree,
  type MergedTree,
  mergeCommits,
  mergeTrees,
  pathsBetween,
  treeOf,
} from "../git/history.ts";
import { copyPaths } from "../git/tree-files.ts";
import {
  branchRef,
  type LocalWorkspace,
  localWorkspace,
  type Repositories,
  setHead,
  setRef,
  tipOf,
  unmergedBranch,
} from "../local-workspace.ts";
import { projectTree } from "../project-tree.ts";
import { readWorkspaceRecord, type WorkspaceRecord } from "../record.ts";
import { copyUserHistory } from "../run-repository.ts";
import { isOpenCodeConfig } from "../worktrees/extras.ts";
import { recordLayout } from "../worktrees/layout.ts";
import { redirectLinks } from "../worktrees/links.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import type { Position } from "./position.ts";
import { writeTakeCommand } from "./take-command.ts";
import { type ChangedBlobs, readUserTree } from "./user-tree.ts";

// The base is the user's tree as the run last saw it. When it moves, the team's steps are rebased onto it, so the
// difference between the base and the branch is always the team's change alone.

/** A pull may change thousands of files, and the hub stores the list. */
const MAX_LISTED_FILES = 200;

/** The user's files now, and the change merged with them. */
export interface Rebase {
  readonly takenAt: number;
  readonly userTree: string;
  readonly tip: string;
  /** Missing if the user's files are as the base has them. */
  readonly merged?: MergedTree;
  /** The form of the change that was merged. */
  readonly change: Change;
}

interface Change {
  readonly base: string;
  readonly tip: string;
}

/** The tree of the user's files. Untracked config is carried into each directory instead, so that no edit of it lands. */
export function snapshotOf(repositories: Repositories): Promise<string> {
  return projectTree(repositories, (path) => isOpenCodeConfig(path, repositories.source.prefix));
}

/** A clean tree needs no commit of its own. */
export async function commitBase(
  { git }: Repositories,
  head: string | undefined,
  tree: string,
): Promise<string> {
  if (head && (await treeOf(git, head)) === tree) return head;
  return commitTree(git, tree, head ? [head] : [], "The user's files, as the team found them");
}

/** Changes no file and no branch. */
export async function planRebase(
  workspace: LocalWorkspace,
  tip: string,
  changes: ChangedBlobs,
): Promise<Rebase> {
  const takenAt = Date.now();
  // An ignored file where the team adds one must not enter the base, which workers read.
  const edited = new Map([...changes].filter(([, { before }]) => before));
  const { tree: userTree } = await readUserTree(
    workspace,
    workspace.base,
    edited,
    await snapshotOf(workspace),
  );
  return planRebaseOnto(workspace, tip, userTree, takenAt);
}

export async function planRebaseOnto(
  workspace: LocalWorkspace,
  tip: string,
  userTree: string,
  takenAt: number,
): Promise<Rebase> {
  const { git, base, original } = workspace;
  const current = { base, tip };
  // An earlier move has dropped each edit that the user's files had too. They may have lost it since, as by an undo.
  const whole = original?.rebasedTip === tip ? original : current;
  const rebase = { takenAt, userTree, tip, change: whole };
  if (userTree === (await treeOf(git, base))) return rebase;
  const merged = await mergeWith(workspace, userTree, whole);
  if (whole === current || merged.conflicts.length === 0) return { ...rebase, merged };
  // The user may instead have built on such an edit.
  return { ...rebase, merged: await mergeWith(workspace, userTree, current), change: current };
}

async function mergeWith(
  workspace: LocalWorkspace,
  userTree: string,
  { base, tip }: Change,
): Promise<MergedTree> {
  const { git } = workspace;
  // Git labels conflict markers with these names.
  const sides = { "project-now": userTree, "team-change": `${tip}^{tree}` };
  for (const [name, tree] of Object.entries(sides))
    await setRef(workspace, `refs/${name}`, await commitTree(git, tree, [base], name));
  return mergeCommits(git, "project-now", "team-change");
}

/**
 * Makes the user's tree the base, and returns the workspace on it. The branch gets only what merged cleanly. A
 * conflict, which is with the changes of `runs`, waits for the first worktree.
 */
export async function moveBase(
  workspace: LocalWorkspace,
  rebase: Rebase,
  { commit: head }: Position,
  runs: string[] = [],
): Promise<LocalWorkspace> {
  const { git } = workspace;
  const { takenAt, userTree, tip, merged, change } = rebase;
  const { tree = await treeOf(git, tip), conflicts = [] } = merged ?? {};
  if (head !== workspace.head) await copyUserHistory(workspace);
  const base = await commitBase(workspace, head, userTree);
  const clean =
    conflicts.length > 0 ? await copyPaths(workspace, conflicts, { from: base, into: tree }) : tree;
  const pendingTip = await rebaseSteps(workspace, tip, base, clean);

  let { update } = workspace;
  let withMarkers: string | undefined;
  if (conflicts.length > 0) {
    update = { status: "conflict", base, files: conflicts.map(printable), runs };
    withMarkers = await commitTree(git, tree, [pendingTip], "Work that conflicts with the project's files");
  } else if (merged) {
    const files = await pathsBetween(git, workspace.base, base);
    update = { status: "moved", base, files: files.slice(0, MAX_LISTED_FILES).map(printable) };
  }
  return amendRecord(workspace, (record) => ({
    workspace: { ...record.workspace, base },
    head,
    baseTakenAt: takenAt,
    pendingTip,
    update,
    withMarkers,
    original: conflicts.length > 0 ? undefined : { ...change, rebasedTip: pendingTip },
  }));
}

/** Each step stays a commit of its own, unless it conflicts or is left with nothing. The last one has the tree `result`. */
async function rebaseSteps(
  { git, base }: LocalWorkspace,
  tip: string,
  onto: string,
  result: string,
): Promise<string> {
  let last = onto;
  for (const { commit, message } of await commitsBetween(git, base, tip)) {
    const { tree, conflicts } =
      commit === tip
        ? { tree: result, conflicts: [] }
        : await mergeTrees(git, { base, ours: onto, theirs: commit });
    if (conflicts.length === 0 && tree !== (await treeOf(git, last)))
      last = await commitTree(git, tree, [last], message);
  }
  return last;
}

function amendRecord(
  workspace: LocalWorkspace,
  change: (record: WorkspaceRecord) => Partial<WorkspaceRecord>,
): Promise<LocalWorkspace> {
  const { home, runId, paths } = workspace;
  return exclusively(paths.record, async () => {
    const record = await readWorkspaceRecord(home, runId);
    if (!record) return workspace;
    const amended = { ...record, ...change(record) };
    await writeRecord(paths.record, amended);
    return localWorkspace(workspace, await finishBaseMove(localWorkspace(workspace, amended), amended));
  });
}

/** Writing the record decides a move. This brings the rest in line with it, also after a crash. */
export async function finishBaseMove(
  workspace: LocalWorkspace,
  record: WorkspaceRecord,
): Promise<WorkspaceRecord> {
  const { pendingTip, ...finished } = record;
  if (!pendingTip) return record;
  const { git, withMarkers, paths } = workspace;
  const whole = branchRef(withMarkers ? { branch: unmergedBranch(workspace) } : workspace);
  await setRef(workspace, branchRef(workspace), pendingTip);
  if (withMarkers) await setRef(workspace, whole, withMarkers);
  await setHead(workspace, whole);
  // Whatever the take command has given the user is in the base now.
  await git.run(
    ["update-ref", "--stdin"],
    ["from", "ours", "theirs"].map((name) => `delete refs/taken/${name}\n`).join(""),
  );
  await writeTakeCommand(workspace);
  await recordLayout(workspace);
  await writeRecord(paths.record, finished);
  return finished;
}

/** Puts the conflict with the base, if there is one, into a worktree that was just opened. */
export async function showConflict(worktree: Worktree): Promise<void> {
  const { git, state, workspace } = worktree;
  const { update, withMarkers } = workspace;
  if (!update || !withMarkers) return;
  await git.run(["read-tree", "--reset", "-u", withMarkers]);
  await redirectLinks(worktree, withMarkers);
  await git.run(["read-tree", "--reset", state.start]);
  await worktree.save({ conflicts: update.files });
}

/** Notes that the checks have run on the moved base. Until then, a landing only repeats the update. */
export async function noteChecked(workspace: LocalWorkspace): Promise<void> {
  if (workspace.update?.status === "moved") await amendRecord(workspace, () => ({ update: undefined }));
}

/** Notes that the checks which ran on the base said nothing, and are still owed. */
export async function noteUnchecked(workspace: LocalWorkspace): Promise<void> {
  const { base, update = { status: "moved", base, files: [] } } = workspace;
  await amendRecord(workspace, () => ({ update }));
}

/** Notes that the conflict with the base is resolved on the branch, which is still to be checked. */
export async function noteResolved(workspace: LocalWorkspace): Promise<void> {
  if (workspace.update?.status !== "conflict") return;
  const update: BaseUpdate = { status: "moved", base: workspace.base, files: workspace.update.files };
  const pendingTip = await tipOf(workspace);
  await amendRecord(workspace, () => ({ update, withMarkers: undefined, pendingTip }));
}

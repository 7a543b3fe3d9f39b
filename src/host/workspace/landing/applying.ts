import { messageOf, RelayError } from "../../../contract/errors.ts";
import { joinFields } from "../git/git.ts";
import { blobsBetween, mergeTrees, pathsBetween, treeOf } from "../git/history.ts";
import { withScratchIndex } from "../git/snapshot.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { applyModes } from "../worktrees/layout.ts";
import type { FileSwap } from "./file-swap.ts";
import { logWrite } from "./landing-log.ts";
import { swapOf } from "./landing-record.ts";
import { keepLineEndings } from "./line-endings.ts";
import { type ChangedBlobs, readUserTree, type UserTree } from "./user-tree.ts";

/** How often a swap begins again because the user saved one of its files at that moment. */
const MAX_SWAPS = 3;

/** The difference between two trees or commits of the run's repository. */
export interface Difference {
  readonly from: string;
  readonly to: string;
}

/** A difference, merged with the files that it touches as they are on the user's disk. */
export interface DiskMerge extends Omit<UserTree, "tree"> {
  readonly before: string;
  readonly after: string;
  /** The conflicts and the obstacles. With any, `after` must not be written. */
  readonly collisions: string[];
}

/** Changes no file. */
export async function mergeWithDisk(
  workspace: LocalWorkspace,
  { from, to }: Difference,
  changes: ChangedBlobs,
): Promise<DiskMerge> {
  const { git } = workspace;
  const { tree: before, ...found } = await readUserTree(workspace, from, changes);
  const { tree: after, conflicts } =
    before === (await treeOf(git, from))
      ? { tree: await treeOf(git, to), conflicts: [] }
      : await mergeTrees(git, { base: from, ours: before, theirs: to });
  return { ...found, before, after, collisions: [...new Set([...found.obstacles, ...conflicts])] };
}

/**
 * Merges a difference into the user's files, all or nothing, under `inUserTree`. Nothing is written if there are
 * collisions. Otherwise `onWritten` records the outcome while the swap can still be backed out.
 */
export async function applyToDisk(
  workspace: LocalWorkspace,
  difference: Difference,
  onWritten: (merge: DiskMerge, swap: FileSwap) => Promise<void> = async () => {},
): Promise<DiskMerge> {
  const changes = await blobsBetween(workspace.git, difference.from, difference.to);
  const swap = swapOf(workspace);
  for (let attempt = 1; ; attempt += 1) {
    // Before the files are hashed, so that an edit at any later moment shows as a difference from the backup.
    await swap.backUp([...changes.keys()]);
    const merge = await mergeWithDisk(workspace, difference, changes);
    const saved = merge.collisions.length === 0 ? await swapIn(workspace, swap, changes, merge) : [];
    if (merge.collisions.length + saved.length === 0) await onWritten(merge, swap);
    await swap.forget();
    if (saved.length === 0) return merge;
    if (attempt === MAX_SWAPS) return { ...merge, collisions: saved };
  }
}

/** Returns the files that the user saved meanwhile. Then nothing was written. */
async function swapIn(
  workspace: LocalWorkspace,
  swap: FileSwap,
  changes: ChangedBlobs,
  { before, after }: DiskMerge,
): Promise<string[]> {
  const { projectGit: git, paths } = workspace;
  const [deleted, written] = await Promise.all([
    pathsBetween(git, before, after, "D"),
    pathsBetween(git, before, after, "d"),
  ]);
  const files = [...deleted, ...written];
  if (files.length === 0) return [];
  await withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", after]);
    await indexed.run(["checkout-index", `--prefix=${swap.after}/`, "-z", "--stdin"], joinFields(written));
  });
  for (const [path, change] of changes) await keepLineEndings(git, swap.after, path, change);
  // A private file that the change deleted must come back private.
  await applyModes(workspace, swap.after);
  await logWrite(workspace, files, { before, after });
  try {
    return await swap.apply(files);
  } catch (cause) {
    const message = `The change could not be written to ${git.folder}: ${messageOf(cause)}. It is safe in the run's repository. Fix that, then retry.`;
    throw new RelayError("STORAGE_FAILED", message, { cause });
  }
}

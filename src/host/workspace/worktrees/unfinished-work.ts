// The work in worktrees that nobody handed in. Where two of them conflict, both versions are kept.
import { join } from "node:path";
import { z } from "zod";
import { printable } from "../../file-names.ts";
import { readRecord, writeRecord } from "../../files.ts";
import { commitTree, conflictPath, mergeTrees, OWN_MARKER, pathsBetween, treeOf } from "../git/history.ts";
import { entriesOf, treeWith } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { withoutRollbacks } from "./rollback.ts";
import { type Worktree, workTree } from "./worktree.ts";

/** A commit that has `whole` and the worktree's work, or undefined if the worktree has none. */
export async function withUnfinishedWork(worktree: Worktree, whole: string): Promise<string | undefined> {
  const { workspace, git, name, state } = worktree;
  const { start } = state;
  const { tree: work } = await withoutRollbacks(worktree, await workTree(worktree));
  if (work === (await treeOf(git, start))) return undefined;

  const own = await commitTree(git, work, [start], `Unmerged work of worktree ${name}`);
  // This worktree has the conflict with the base, as far as it was resolved.
  const replacesWhole = workspace.withMarkers && state.conflicts.length > 0;
  if (replacesWhole || whole === start) return own;
  const merged = await mergeTrees(git, { base: start, ours: own, theirs: whole });
  const tree = await withBothVersions(workspace, merged.tree, merged.conflicts, { ours: own, theirs: whole });
  return commitTree(git, tree, [whole, own], `Keep the unmerged work of worktree ${name}`);
}

/** Of a binary file or a link, a merge keeps only our side. This puts theirs beside it, as `<path>~<commit>`. */
async function withBothVersions(
  workspace: LocalWorkspace,
  tree: string,
  conflicts: readonly string[],
  sides: { ours: string; theirs: string },
): Promise<string> {
  if (conflicts.length === 0) return tree;
  const { projectGit: git } = workspace;
  const [merged, ours, theirs] = await Promise.all([
    entriesOf(git, tree),
    entriesOf(git, sides.ours),
    entriesOf(git, sides.theirs),
  ]);
  const dropped = conflicts.flatMap((path) => {
    const [kept, other] = [merged.get(path)?.id, theirs.get(path)];
    const isDropped = other && kept !== undefined && kept === ours.get(path)?.id && kept !== other.id;
    return isDropped ? { ...other, path: `${path}~${sides.theirs}` } : [];
  });
  return treeWith(workspace, tree, dropped);
}

/** Notes whether a follow-up begins with such conflicts. */
export async function noteInheritedConflicts(workspace: LocalWorkspace, tip: string): Promise<void> {
  const files = await conflictsIn(workspace, tip);
  if (files.length > 0) await writeRecord(recordOf(workspace), files);
}

/** The conflicts with which the run began and that this work still has. No step is merged until they are settled. */
export async function inheritedConflictsIn(workspace: LocalWorkspace, work: string): Promise<string[]> {
  const inherited = await readRecord(recordOf(workspace), z.array(z.string()));
  return inherited ? conflictsIn(workspace, work) : [];
}

async function conflictsIn({ git, base }: LocalWorkspace, tree: string): Promise<string[]> {
  const withMarkers = await git.list([
    ...["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", "--no-textconv"],
    ...[`-G${OWN_MARKER}`, base, tree, "--"],
  ]);
  const setAside = (await pathsBetween(git, base, tree, "A")).filter((path) => conflictPath(path) !== path);
  return [...new Set([...withMarkers, ...setAside])].map(printable);
}

function recordOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "inherited-conflicts.json");
}

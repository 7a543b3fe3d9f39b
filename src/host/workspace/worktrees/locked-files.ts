import { printable } from "../../file-names.ts";
import { entriesBetween, treeWith } from "../git/tree-files.ts";
import type { Worktree } from "./worktree.ts";

/** The work with the locked files as the worktree got them. One that conflicts with the user's edits stays open. */
export async function withoutLockedEdits(
  { workspace, state }: Worktree,
  work: string,
  locked: readonly string[] = [],
): Promise<{ tree: string; reverted: string[] }> {
  const isLocked = (name: string): boolean => locked.includes(name) && !state.conflicts.includes(name);
  const edits =
    locked.length > 0 ? await entriesBetween(workspace.git, work, workspace.withMarkers ?? state.start) : [];
  const entries = edits.filter(({ path }) => isLocked(printable(path)));
  if (entries.length === 0) return { tree: work, reverted: [] };
  return {
    tree: await treeWith(workspace, work, entries),
    reverted: entries.map(({ path }) => printable(path)),
  };
}

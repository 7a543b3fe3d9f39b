import { join } from "node:path";
import { entryAt, foldersAbove } from "../../files.ts";
import { kindOf } from "../file-kind.ts";
import { matchExtras } from "./extras.ts";
import type { Worktree } from "./worktree.ts";

const envFile = /(^|\/)\.env(\.(?!example$|sample$|template$)[^/]*)?$/;
const lockFile = /([.-]lock(b|\.json|\.yaml)?|(^|\/)go\.sum)$/;

/**
 * What the worker added to git lands even if it is ignored or setup made it, but no file of the user's own.
 * `staged` are the new files in its index, and `visibleExtras` are the extras that git does not ignore.
 */
export async function addedOnPurpose(
  { workspace, folder, state }: Worktree,
  staged: ReadonlySet<string>,
  visibleExtras: readonly string[],
): Promise<string[]> {
  const extras = new Set(state.extras);
  const isOpenCodes = matchExtras([]);
  // `git add --all` takes every extra along, which says nothing of any one.
  const swept = new Set(
    visibleExtras.every((path) => staged.has(path) || isOpenCodes(path)) ? visibleExtras : [],
  );

  const added: string[] = [];
  for (const path of staged) {
    if (envFile.test(path) || isOpenCodes(path)) continue;
    if (swept.has(path) && !lockFile.test(path) && !state.leftOut?.includes(path)) continue;
    // Only dependency folders and carried ones are named whole.
    if (foldersAbove(path).some((above) => extras.has(above))) continue;
    const isCarried = extras.has(path) && (await entryAt(join(workspace.source.root, path)));
    if (!isCarried && (await kindOf(folder, path))) added.push(path);
  }
  return added;
}

import { join } from "node:path";
import { entryAt, foldersAbove } from "../../files.ts";
import type { Git } from "../git/git.ts";
import { kindOf } from "../landing/file-swap.ts";
import { matchExtras } from "./extras.ts";
import type { Worktree } from "./worktree.ts";
import { stagedFiles } from "./worktree-git.ts";

const envFile = /(^|\/)\.env(\.(?!example$|sample$|template$)[^/]*)?$/;
const lockFile = /([.-]lock(b|\.json|\.yaml)?|(^|\/)go\.sum)$/;

/**
 * What the worker added to git lands even if it is ignored or setup made it, but no file of the user's own.
 * `git` has the step's start as its index, and `visibleExtras` are the extras that git does not ignore.
 */
export async function addedOnPurpose(
  { workspace, folder, state }: Worktree,
  git: Git,
  visibleExtras: readonly string[],
): Promise<string[]> {
  const tracked = new Set(await git.list(["ls-files", "-z"]));
  const staged = new Set(await stagedFiles(git, workspace.paths.scratch));
  const extras = new Set(state.extras);
  const isOpenCodes = matchExtras([]);
  // `git add --all` takes every extra along, which says nothing of any one.
  const swept = new Set(
    visibleExtras.every((path) => staged.has(path) || isOpenCodes(path)) ? visibleExtras : [],
  );

  const added: string[] = [];
  for (const path of staged) {
    if (tracked.has(path) || envFile.test(path) || isOpenCodes(path)) continue;
    if (swept.has(path) && !lockFile.test(path) && !state.leftOut?.includes(path)) continue;
    // Only dependency folders and carried ones are named whole.
    if (foldersAbove(path).some((above) => extras.has(above))) continue;
    const isCarried = extras.has(path) && (await entryAt(join(workspace.source.root, path)));
    if (!isCarried && (await kindOf(folder, path))) added.push(path);
  }
  return added;
}

import { basename, join } from "node:path";
import { clearOwnBuilds } from "../../environment/build-folders.ts";
import { entryAt, foldersAbove, namesIn, removeAll } from "../../files.ts";
import { matchExtras } from "./extras.ts";
import { isIntact, type Worktree } from "./worktree.ts";

/** Dependencies that a check installed, and caches whose tools notice a changed or deleted source. */
const safeFolder = /^(node_modules|\.?venv|\.tox|\.gradle|\.mypy_cache|\.ruff_cache)$/;
/** Cargo's `target` is such a cache, and has this file. Maven's is not. */
export const CARGO_MARKER = ".rustc_info.json";

/** What a worktree holds beyond its commit and its extras, ignored or not. A folder with neither is named whole. */
export async function entriesBeyondCommit({ git, folder, state }: Worktree): Promise<string[]> {
  const isExtra = matchExtras(state.extras);
  const aboveExtras = new Set(state.extras.flatMap(foldersAbove));

  async function entriesAt(path: string): Promise<string[]> {
    if (isExtra(path)) return [];
    if (!aboveExtras.has(path) || !(await entryAt(join(folder, path)))?.isDirectory()) return [path];
    const names = await namesIn(join(folder, path));
    return (await Promise.all(names.map((name) => entriesAt(`${path}/${name}`)))).flat();
  }
  const paths = await git.list(["ls-files", "-z", "--others", "--directory", "--no-empty-directory"]);
  return (await Promise.all(paths.map((path) => entriesAt(path.replace(/\/$/, ""))))).flat();
}

/** Removes what checks left in a worktree, on which a later check could pass although the change is broken. */
export async function removeLeftovers(worktree: Worktree): Promise<void> {
  if (!(await isIntact(worktree))) return;
  const isFromSetup = matchExtras(worktree.state.madeBySetup ?? []);
  for (const path of await entriesBeyondCommit(worktree)) {
    const file = join(worktree.folder, path);
    const isSafe = safeFolder.test(basename(path)) || (await entryAt(join(file, CARGO_MARKER)));
    if (!isSafe && !isFromSetup(path)) await removeAll(file);
  }
  await clearOwnBuilds(worktree.folder);
}

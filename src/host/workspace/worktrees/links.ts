import { readlink, realpath, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isInside } from "../../environment/paths.ts";
import { type Copy, redirectPath } from "../../environment/redirect.ts";
import { onDisk } from "../../file-names.ts";
import { removeAll } from "../../files.ts";
import { LINK } from "../git/snapshot.ts";
import { linksAndSubmodules, type TreeEntry } from "../git/tree-files.ts";
import type { Worktree } from "./worktree.ts";

// A link in a worktree must mean what it means in the checkout, and never lead to the checkout's own code.

export async function copyOf({ workspace, folder }: Pick<Worktree, "workspace" | "folder">): Promise<Copy> {
  return { checkout: workspace.source.root, worktree: await realpath(folder) };
}

/** What the checkout's link at `path`, whose text is `written`, must say in a worktree. */
export function targetIn(copy: Copy, path: string, written: string): string {
  const staysInside =
    !isAbsolute(written) && isInside(copy.worktree, resolve(copy.worktree, dirname(path), written));
  if (staysInside) return written;
  const target = resolve(copy.checkout, dirname(path), written);
  return redirectPath(target, copy) ?? target;
}

/** Rewrites each of a commit's links that would mean something else here. */
export async function redirectLinks(worktree: Worktree, commit: string): Promise<void> {
  const [copy, entries] = await Promise.all([
    copyOf(worktree),
    linksAndSubmodules(worktree.workspace, commit),
  ]);
  for (const { path, text } of await linksAmong(worktree, entries)) {
    const target = targetIn(copy, path, text);
    if (target === text) continue;
    await removeAll(join(worktree.folder, path));
    await symlink(target, onDisk(join(worktree.folder, path)));
  }
}

/** The links that differ from their entries only because they were redirected, which is no change. */
export async function redirectedLinks(worktree: Worktree, entries: readonly TreeEntry[]): Promise<string[]> {
  const copy = await copyOf(worktree);
  const paths: string[] = [];
  for (const { path, id, text } of await linksAmong(worktree, entries)) {
    if (!isAbsolute(text)) continue;
    if (targetIn(copy, path, await worktree.git.run(["cat-file", "blob", id])) === text) paths.push(path);
  }
  return paths;
}

async function linksAmong(
  { folder }: Worktree,
  entries: readonly TreeEntry[],
): Promise<(TreeEntry & { text: string })[]> {
  const links = entries
    .filter(({ mode }) => mode === LINK)
    .map(async (entry) => {
      // It may have been deleted, or replaced by a file.
      const text = await readlink(onDisk(join(folder, entry.path))).catch(() => undefined);
      return text === undefined ? [] : [{ ...entry, text }];
    });
  return (await Promise.all(links)).flat();
}

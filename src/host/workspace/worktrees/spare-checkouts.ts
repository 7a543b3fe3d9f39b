// Checking a large project out takes seconds. So a directory that is given up is cleaned and kept, and the next one
// starts from it: git then writes only the files that differ.
import { randomUUID } from "node:crypto";
import { chmod, mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { allEnded } from "../../all-ended.ts";
import { roomFor } from "../../cache/folders.ts";
import { keyOf } from "../../cache/keys.ts";
import { cacheOf } from "../../cache/open-cache.ts";
import { entryAt, foldersAbove, namesIn, removeAll } from "../../files.ts";
import { indexEntries, SUBMODULE } from "../git/snapshot.ts";
import type { Worktree } from "./worktree.ts";

function prefixOf({ workspace }: Worktree): string {
  return `checkout-${keyOf(workspace.source.root)}-`;
}

/** Puts a spare in the place of a worktree that does not exist, with the index that says what it holds. */
export async function takeSpareCheckout(worktree: Worktree): Promise<boolean> {
  const cache = await cacheOf(worktree.workspace);
  return cache.take(prefixOf(worktree), async (spare) => {
    await mkdir(dirname(worktree.folder), { recursive: true, mode: 0o700 });
    await rename(join(spare, "index"), worktree.index);
    await rename(join(spare, "files"), worktree.folder);
  });
}

/** Moves the worktree to the cache with exactly the files of the base. Nothing of its workers or checks stays in it. */
export async function spareCheckout(worktree: Worktree): Promise<void> {
  const { workspace, folder } = worktree;
  if (!(await entryAt(folder))?.isDirectory()) return;
  const cache = await cacheOf(workspace);
  await cache.put(prefixOf(worktree) + randomUUID(), async (draft) => {
    const [files, index] = [join(draft.folder, "files"), join(draft.folder, "index")];
    await rename(folder, files);
    await rename(worktree.index, index);
    await chmod(files, 0o700);
    const git = workspace.git.at(files).boundTo(workspace.paths.repository).withIndex(index);
    const entries = (await indexEntries(git)).filter(({ mode }) => mode !== SUBMODULE);
    const bytes = await keepOnly(files, new Set(entries.map(({ path }) => path)));
    await git.run(["read-tree", "--reset", "-u", workspace.base]);
    return bytes;
  });
}

/**
 * Deletes all but these files and the folders that lead to them, and returns their size. `git clean` will not do: it
 * leaves a `.git` inside a tracked folder, the folders of submodules, and sockets.
 */
async function keepOnly(root: string, files: ReadonlySet<string>): Promise<number> {
  const folders = new Set([...files].flatMap(foldersAbove));
  async function clean(prefix: string): Promise<number> {
    const sizes = (await namesIn(join(root, prefix))).map(async (name) => {
      const path = prefix + name;
      const entry = await entryAt(join(root, path));
      if (entry?.isDirectory() && folders.has(path)) return clean(`${path}/`);
      if (entry && !entry.isDirectory() && files.has(path)) return roomFor(entry.size);
      await removeAll(join(root, path));
      return 0;
    });
    return (await allEnded(sizes)).reduce((sum, size) => sum + size, 0);
  }
  return clean("");
}

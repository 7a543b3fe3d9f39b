import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { foldersAbove, removeAll } from "../../files.ts";
import { joinFields } from "../git/git.ts";
import { indexEntries, readFromDisk, SUBMODULE, withScratchIndex } from "../git/snapshot.ts";
import { entriesOf } from "../git/tree-files.ts";
import type { Repositories } from "../local-workspace.ts";
import type { UserGit } from "../source.ts";

/**
 * A commit of the user's repository as a tree of the run's: the bytes that their git would check out, after filters
 * and line endings. `similar` is a tree of the run's that spares the work for files that it shares with the commit.
 * It also stands in for what the commit only names: the files of submodules, and those that a partial clone lacks.
 */
export async function checkedOutTree(
  { git, paths, source }: Repositories,
  user: UserGit,
  commit: string,
  similar: string,
): Promise<string> {
  const [wanted, known, index] = await Promise.all([
    entriesOf(user.git, commit),
    entriesOf(git, similar),
    indexEntries(user.git),
  ]);
  const neverFetched = new Set(
    index.filter(({ path, isSkipped }) => isSkipped && !known.has(path)).map(({ path }) => path),
  );
  const isInSubmodule = (path: string): boolean =>
    [...foldersAbove(path), path].some((folder) => wanted.get(folder)?.mode === SUBMODULE);
  const differing = [...new Set([...wanted.keys(), ...known.keys()])].filter((path) => {
    const [theirs, ours] = [wanted.get(path), known.get(path)];
    return (
      (theirs?.id !== ours?.id || theirs?.mode !== ours?.mode) &&
      !isInSubmodule(path) &&
      !neverFetched.has(path)
    );
  });

  const { scratch } = paths;
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(scratch, "checkout-"));
  try {
    await withScratchIndex({ git: user.git, scratch }, async (indexed) => {
      await indexed.run(["read-tree", commit]);
      const files = joinFields(differing.filter((path) => wanted.has(path)));
      await indexed.run(["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], files);
    });
    const overFolder = git.at(folder).boundTo(paths.repository).withSettings(source.diskSettings);
    return await withScratchIndex({ git: overFolder, scratch }, async (indexed) => {
      await indexed.run(["read-tree", similar]);
      await readFromDisk(indexed, differing);
      return indexed.run(["write-tree"]);
    });
  } finally {
    await removeAll(folder);
  }
}

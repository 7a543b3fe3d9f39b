import type { Git } from "./git.ts";
import type { Repositories } from "./local-workspace.ts";
import { type IndexEntry, setEntries, updateIndex, withScratchIndex } from "./snapshot.ts";

export type TreeEntry = Omit<IndexEntry, "isSkipped">;

/** The files of a tree or a commit, by path. */
export async function entriesOf(
  git: Git,
  tree: string,
  only: (path: string) => boolean = () => true,
): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  for (const line of await git.list(["ls-tree", "-r", "-z", "--full-tree", tree])) {
    const tab = line.indexOf("\t");
    const path = line.slice(tab + 1);
    if (!only(path)) continue;
    const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
    entries.set(path, { path, mode, id });
  }
  return entries;
}

/** The tree `into`, or else an empty one, with these paths as the tree `from` has or lacks them. */
export async function copyPaths(
  { projectGit: git, paths: { scratch } }: Repositories,
  paths: readonly string[],
  { from, into }: { from: string; into?: string },
): Promise<string> {
  const wanted = new Set(paths);
  const entries = await entriesOf(git, from, (path) => wanted.has(path));
  return withScratchIndex({ git, scratch }, async (indexed) => {
    if (into) {
      await indexed.run(["read-tree", into]);
      await updateIndex(indexed, ["--force-remove"], paths);
    }
    await setEntries(
      indexed,
      paths.flatMap((path) => entries.get(path) ?? []),
    );
    return indexed.run(["write-tree"]);
  });
}

// A snapshot reads only the files whose timestamps differ from its index. A run's first snapshot gets the index of
// the run before it, or it would read the whole project.
import { join } from "node:path";
import { keyOf } from "../cache/keys.ts";
import { cacheOf } from "../cache/open-cache.ts";
import { entryAt } from "../files.ts";
import { copyIndex, updateIndex, withScratchIndex } from "./git/snapshot.ts";
import type { Repositories } from "./local-workspace.ts";

function nameOf({ source }: Repositories): string {
  return `index-${keyOf(source)}`;
}

export async function storeProjectIndex(repositories: Repositories): Promise<void> {
  const { projectIndex } = repositories.paths;
  await (await cacheOf(repositories)).put(nameOf(repositories), async ({ folder }) => {
    await copyIndex(projectIndex, join(folder, "index"));
    return (await entryAt(projectIndex))?.size;
  });
}

/** Keeps only the entries that are as in the user's last commit, since a new run's repository has no other blobs. */
export async function restoreProjectIndex(repositories: Repositories, head: string): Promise<void> {
  const { projectGit: git, paths } = repositories;
  await (await cacheOf(repositories)).read(nameOf(repositories), ({ folder }) =>
    withScratchIndex({ git, scratch: paths.scratch, seed: join(folder, "index") }, async (indexed, file) => {
      const listing = [
        "diff-index",
        "--cached",
        "-z",
        "--name-only",
        "--no-renames",
        "--ignore-submodules=none",
      ];
      await updateIndex(indexed, ["--force-remove"], await indexed.list([...listing, head, "--"]));
      await copyIndex(file, paths.projectIndex);
    }),
  );
}

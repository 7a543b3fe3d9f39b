import { realpath, rename } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { entryAt, ifPresent } from "./files.ts";
import type { Site } from "./site.ts";
import { snapshot, withScratchIndex } from "./snapshot.ts";

/** The tree of the user's files as they are now. Their index is read and never written. */
export function projectTree(
  { git, home, paths, repository }: Omit<Site, "workspace">,
  leaveOut: (untracked: string) => boolean = () => false,
): Promise<string> {
  const seed = join(repository.gitDir, "index");
  return withScratchIndex({ git, scratch: paths.scratch, seed }, async (indexed, file) => {
    // The relay's home lies inside a project that is the user's home folder.
    const ownFiles = `${relative(repository.root, await realpath(home.root)).replaceAll(sep, "/")}/`;
    const tree = await snapshot(indexed, (path) => path.startsWith(ownFiles) || leaveOut(path));
    // A private repository keeps its first index, or every snapshot would hash every file.
    if (repository.gitDir === paths.privateRepository && !(await entryAt(seed))) {
      await ifPresent(rename(file, seed));
    }
    return tree;
  });
}

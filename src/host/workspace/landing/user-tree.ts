import { join } from "node:path";
import { entryAt } from "../../files.ts";
import { type BlobChange, blobsBetween } from "../git/history.ts";
import { indexEntries, readFromDisk, SKIPPED, setEntries, withScratchIndex } from "../git/snapshot.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { withEndingsOfBase } from "./line-endings.ts";
import { obstaclesTo } from "./obstacles.ts";

/** The files that a change touches, by path. */
export type ChangedBlobs = ReadonlyMap<string, BlobChange>;

/** The user's side of a landing. */
export interface UserTree {
  /** Has the files that the team changed as they are on the user's disk now. */
  readonly tree: string;
  /** What is in the change's way, and no merge would see. */
  readonly obstacles: string[];
  /** Files that the team changed, and that lie outside the user's sparse checkout. */
  readonly sparse: string[];
}

/** `changes` lead away from `base`. The files that they do not touch are taken from the tree `others`. */
export async function readUserTree(
  { projectGit, user, source, paths }: LocalWorkspace,
  base: string,
  changes: ChangedBlobs,
  others = base,
): Promise<UserTree> {
  const obstacles = await obstaclesTo(source.root, changes);
  const sparse = new Set<string>();
  for (const { path, id, isSkipped } of user ? await indexEntries(user.git, SKIPPED) : []) {
    if (!isSkipped || !changes.has(path) || (await entryAt(join(source.root, path)))) continue;
    // Such a file is not deleted. It is as the user's index has it, which a pull may have changed.
    sparse.add(path);
    if (id !== changes.get(path)?.before) obstacles.push(path);
  }
  const tree = await withScratchIndex({ git: projectGit, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", others]);
    await readFromDisk(
      indexed,
      [...changes.keys()].filter((path) => !sparse.has(path)),
    );
    const asOnDisk = await indexed.run(["write-tree"]);

    const converted = new Map<string, string>();
    for (const [path, edit] of await blobsBetween(indexed, base, asOnDisk)) {
      const id = changes.has(path) && (await withEndingsOfBase(indexed, edit));
      if (id) converted.set(path, id);
    }
    if (converted.size === 0) return asOnDisk;
    const entries = (await indexEntries(indexed)).flatMap((entry) => {
      const id = converted.get(entry.path);
      return id ? { ...entry, id } : [];
    });
    await setEntries(indexed, entries);
    return indexed.run(["write-tree"]);
  });
  return { tree, obstacles, sparse: [...sparse] };
}

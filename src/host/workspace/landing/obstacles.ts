import { join } from "node:path";
import { entryAt, foldersAbove, namesIn } from "../../files.ts";
import type { BlobChange } from "../git/history.ts";

/** What the merge cannot see: a file or link where a folder must go, and a full folder where a file must. */
export async function obstaclesTo(root: string, changes: ReadonlyMap<string, BlobChange>): Promise<string[]> {
  const holdsOthers = async (path: string): Promise<boolean> => {
    const entry = await entryAt(join(root, path));
    if (!entry?.isDirectory()) return entry !== undefined && !changes.has(path);
    for (const name of await namesIn(join(root, path))) {
      if (await holdsOthers(`${path}/${name}`)) return true;
    }
    return false;
  };
  const obstacleTo = async (path: string): Promise<string | undefined> => {
    for (const folder of foldersAbove(path)) {
      const entry = await entryAt(join(root, folder));
      if (!entry?.isDirectory()) return entry && !changes.has(folder) ? folder : undefined;
    }
    return (await holdsOthers(path)) ? path : undefined;
  };
  const obstacles = new Set(await twinsAmong(root, [...changes.keys()]));
  for (const [path, { after }] of changes) {
    const obstacle = after && (await obstacleTo(path));
    if (obstacle) obstacles.add(obstacle);
  }
  return [...obstacles];
}

/** Where case is ignored, a file renamed from `a` to `A` seems to be there twice, and would only be deleted. */
async function twinsAmong(root: string, paths: string[]): Promise<string[]> {
  const seen = new Set<string>();
  const twins: string[] = [];
  for (const path of paths) {
    const entry = await entryAt(join(root, path));
    const identity = `${entry?.ino} ${path.toLowerCase()}`;
    if (entry && seen.has(identity)) twins.push(path);
    seen.add(identity);
  }
  return twins;
}

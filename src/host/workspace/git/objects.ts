import { constants, copyFile, link, mkdir, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { entryAt, ifPresent, namesIn } from "../../files.ts";

/** Loose objects and packs. Git never changes such a file, so a hard link is as good as a copy. */
const objectFile = /^([0-9a-f]{38,}|[^.].*\.(pack|idx))$/;

/**
 * Gives a repository every object of another, and of those that the other borrows from. `git clone --local`
 * will not do: it keeps borrowing, and it repacks a shallow clone and fails on one that is also partial.
 */
export async function linkObjects(from: string, to: string): Promise<void> {
  const stores = new Set([from]);
  for (const store of stores) {
    const alternates = (await ifPresent(readFile(join(store, "info", "alternates"), "utf8"))) ?? "";
    for (const line of alternates.split("\n")) if (/^[^#]/.test(line)) stores.add(resolve(store, line));

    // A `git gc` writes its pack before it deletes what the pack replaces. So packs come last, until none vanishes.
    const loose = (await namesIn(store)).filter((name) => /^[0-9a-f]{2}$/.test(name));
    await Promise.all(loose.map((name) => linkFolder(join(store, name), join(to, name))));
    while (!(await linkFolder(join(store, "pack"), join(to, "pack"))));
  }
}

/** False if a file vanished before it was linked. */
async function linkFolder(from: string, to: string): Promise<boolean> {
  await mkdir(to, { recursive: true });
  let isComplete = true;
  for (const name of (await namesIn(from)).filter((each) => objectFile.test(each))) {
    const [source, target] = [join(from, name), join(to, name)];
    try {
      await link(source, target).catch(async (error: NodeJS.ErrnoException) => {
        // Links cannot cross file systems, and some file systems have none.
        if (error.code !== "EEXIST") await copyFile(source, target, constants.COPYFILE_FICLONE);
      });
    } catch (error) {
      if (await entryAt(source)) throw error;
      isComplete = false;
    }
  }
  return isComplete;
}

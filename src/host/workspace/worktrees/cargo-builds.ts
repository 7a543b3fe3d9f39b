// Cargo compiles every dependency again in each directory. So what the baseline has compiled is cached: only the
// user's own code has run by then.
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { copyFiles, measure } from "../../cache/folders.ts";
import { keyOf } from "../../cache/keys.ts";
import { cacheOf } from "../../cache/open-cache.ts";
import { cargoFolders } from "../../environment/build-folders.ts";
import { entryAt, liesInFolders, namesIn, readRecord, removeAll } from "../../files.ts";
import { entriesOf } from "../git/tree-files.ts";
import { CARGO_MARKER, entriesBeyondCommit } from "./leftovers.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Cargo compiles the project's own crates again if a source is newer than their output, and knows a dependency by
 * its version. With this date it keeps exactly the dependencies.
 */
const LONG_AGO = new Date("2000-01-01T00:00:00Z");

/** In a profile's folder. The programs beside them, and whatever tests wrote, may be of another tree. */
const compiled = new Set([".fingerprint", "deps", "build"]);

const Contents = z.object({
  manifests: z.string(),
  /** For each target folder, the size of each path that is kept of it. */
  targets: z.record(z.string(), z.record(z.string(), z.number())),
});

function nameOf({ workspace }: Worktree): string {
  return `cargo-${keyOf(workspace.source.root)}`;
}

function contentsOf(folder: string): Promise<z.infer<typeof Contents> | undefined> {
  return readRecord(join(folder, "contents.json"), Contents);
}

/** To be called when the checks have run on the base, in a directory that has had no other commit. */
export async function storeCargoBuilds(worktree: Worktree): Promise<void> {
  const { workspace, folder } = worktree;
  const found: string[] = [];
  for (const path of [...(await entriesBeyondCommit(worktree)), ...worktree.state.extras, ...cargoFolders])
    if (
      (await entryAt(join(folder, path)))?.isDirectory() &&
      (await entryAt(join(folder, path, CARGO_MARKER)))
    )
      found.push(path);
  if (found.length === 0) return;

  const isManifest = (path: string): boolean => /^(Cargo\.|rust-toolchain)/.test(basename(path));
  const manifests = keyOf([...(await entriesOf(workspace.git, workspace.base, isManifest))]);
  const cache = await cacheOf(workspace);
  if ((await cache.read(nameOf(worktree), (entry) => contentsOf(entry.folder)))?.manifests === manifests)
    return;

  await cache.put(nameOf(worktree), async (draft, room) => {
    const targets: z.infer<typeof Contents>["targets"] = {};
    let bytes = 0;
    for (const target of found) {
      const sizes: Record<string, number> = {};
      for (const path of [`${target}/${CARGO_MARKER}`, ...(await compiledIn(folder, target))]) {
        sizes[path] = (await measure(join(folder, path))).bytes;
        bytes += sizes[path];
        if (bytes > room) return undefined;
        await copyFiles([path], folder, join(draft.folder, "files"));
      }
      targets[target] = sizes;
    }
    await writeFile(join(draft.folder, "contents.json"), JSON.stringify({ manifests, targets }));
    return bytes;
  });
}

/** Gives the worktree its own copy of each target folder that it lacks, and returns their paths. */
export async function restoreCargoBuilds(worktree: Worktree): Promise<string[]> {
  const { folder } = worktree;
  const restored: string[] = [];
  await (await cacheOf(worktree.workspace)).read(nameOf(worktree), async (entry) => {
    for (const [target, sizes] of Object.entries((await contentsOf(entry.folder))?.targets ?? {})) {
      if (cargoFolders.includes(target)) await mkdir(join(folder, dirname(target))).catch(() => {});
      if ((await entryAt(join(folder, target))) || !(await liesInFolders(folder, [target]))) continue;
      try {
        for (const [path, bytes] of Object.entries(sizes)) {
          await copyFiles([path], join(entry.folder, "files"), folder, LONG_AGO);
          if ((await measure(join(folder, path))).bytes !== bytes)
            throw new Error(`The cached ${path} is damaged.`);
        }
        restored.push(target);
      } catch {
        await removeAll(join(folder, target));
      }
    }
  });
  return restored;
}

/** A profile's folder is `debug`, say, or `<platform>/debug`. */
async function compiledIn(folder: string, path: string, depth = 2): Promise<string[]> {
  if (!(await entryAt(join(folder, path)))?.isDirectory()) return [];
  const names = await namesIn(join(folder, path));
  if (names.includes(".cargo-lock"))
    return names.filter((name) => compiled.has(name)).map((name) => `${path}/${name}`);
  if (depth === 0) return [];
  return (await Promise.all(names.map((name) => compiledIn(folder, `${path}/${name}`, depth - 1)))).flat();
}

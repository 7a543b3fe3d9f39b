// What an install has put into a directory, kept so that other directories need not install.
//
// The cache has one master copy, made before any worker or check has been in the directory. Each directory gets its
// own copy of that. When a directory is given up, the packages that nobody has touched become a spare copy, which
// the next directory takes with a rename.
import { randomUUID } from "node:crypto";
import { lstat, mkdir, readFile, readlink, rename, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { allEnded } from "../all-ended.ts";
import { isInside, realPath } from "../environment/paths.ts";
import { entryAt, liesInFolders, namesIn, readRecord, removeAll } from "../files.ts";
import { type Git, splitFields } from "../workspace/git/git.ts";
import type { Cache, CacheEntry } from "./cache.ts";
import { copyFiles, measure } from "./folders.ts";

const Contents = z.object({
  /** What the install made, such as `node_modules`. */
  made: z.array(z.string()),
  /** The size of each thing in those folders, usually a package, and of each file that was made outside them. */
  parts: z.record(z.string(), z.number()),
  /** The directory in which the install ran, and the files and links that hold its path. */
  origin: z.string(),
  mentions: z.array(z.string()),
});
type Contents = z.infer<typeof Contents>;

/** A directory's copy, as it was when the directory got it. */
export const PackageCopy = z.object({
  /** The id of the master copy. */
  master: z.string(),
  made: z.array(z.string()),
  stamps: z.record(z.string(), z.string()),
});
export type PackageCopy = z.infer<typeof PackageCopy>;

/** Makes the master copy from a directory in which only the install has run. `git` is any git in that directory. */
export async function storePackages(
  cache: Cache,
  key: string,
  { git, made }: { git: Git; made: string[] },
): Promise<PackageCopy | undefined> {
  const { folder } = git;
  let copy: PackageCopy | undefined;
  await cache.put(`packages-${key}`, async (draft, room) => {
    const parts = await Promise.all(
      (await partsOf(folder, made)).map(async (path) => ({ path, ...(await measure(join(folder, path))) })),
    );
    const bytes = parts.reduce((sum, part) => sum + part.bytes, 0);
    if (bytes > room) return undefined;
    const links = parts.flatMap((part) => part.links);
    // As with pnpm's global virtual store. Only an install brings such packages back once that is pruned.
    if (links.some((link) => !isInside(realPath(folder), realPath(link)))) return undefined;
    const [mentions] = await allEnded([
      findMentions(git, made, links),
      copyFiles(made, folder, join(draft.folder, "files")),
    ]);
    if (!mentions) return undefined;
    const sizes = Object.fromEntries(parts.map((part) => [part.path, part.bytes]));
    const contents: Contents = { made, parts: sizes, origin: folder, mentions };
    await writeFile(join(draft.folder, "contents.json"), JSON.stringify(contents));
    const stamps = Object.fromEntries(parts.map((part) => [part.path, part.stamp]));
    copy = { master: draft.id, made, stamps };
    return bytes;
  });
  return copy;
}

/** Gives the directory a copy of its own. If that fails, it leaves nothing. */
export function restorePackages(cache: Cache, key: string, folder: string): Promise<PackageCopy | undefined> {
  const name = `packages-${key}`;
  return cache.read(name, async (master) => {
    const contents = await readRecord(join(master.folder, "contents.json"), Contents);
    if (!contents || !(await liesInFolders(folder, contents.made))) return undefined;
    const { made } = contents;
    const clear = (): Promise<unknown> => Promise.all(made.map((path) => removeAll(join(folder, path))));
    await clear();
    try {
      const stamps = await takeSpare(cache, master, folder, made);
      await allEnded(
        Object.keys(contents.parts).map(async (part) => {
          const kept = Object.hasOwn(stamps, part) ? stamps[part] : undefined;
          const stamp = kept ?? (await copyPart(master, contents, part, folder));
          const mentions = contents.mentions.filter((path) => isWithin(part, path));
          for (const path of mentions) await relocate(master, contents, path, folder);
          stamps[part] = mentions.length > 0 ? (await measure(join(folder, part))).stamp : stamp;
        }),
      );
      return { master: master.id, made, stamps };
    } catch {
      await clear();
      await cache.drop(name);
      return undefined;
    }
  });
}

/** Moves a directory's packages to the cache, but for any that differ in the least from what it was given. */
export async function sparePackages(cache: Cache, folder: string, copy: PackageCopy): Promise<void> {
  if (!(await liesInFolders(folder, copy.made))) return;
  await cache.put(`spare-packages-${copy.master}-${randomUUID()}`, async (draft) => {
    const files = join(draft.folder, "files");
    for (const path of copy.made)
      if ((await entryAt(join(folder, path)))?.isDirectory())
        await move(join(folder, path), join(files, path));
    const stamps: Record<string, string> = {};
    let bytes = 0;
    await allEnded(
      (await partsOf(files, copy.made)).map(async (part) => {
        const found = await measure(join(files, part)).catch(() => undefined);
        if (!found || found.stamp !== copy.stamps[part]) return removeAll(join(files, part));
        stamps[part] = found.stamp;
        bytes += found.bytes;
      }),
    );
    await writeFile(join(draft.folder, "stamps.json"), JSON.stringify(stamps));
    return bytes > 0 ? bytes : undefined;
  });
}

/** Returns the stamps of the parts that the directory has now. */
async function takeSpare(
  cache: Cache,
  master: CacheEntry,
  folder: string,
  made: readonly string[],
): Promise<Record<string, string>> {
  let stamps: Record<string, string> = {};
  await cache.take(`spare-packages-${master.id}-`, async (spare) => {
    for (const path of made)
      if (await entryAt(join(spare, "files", path)))
        await move(join(spare, "files", path), join(folder, path));
    stamps = (await readRecord(join(spare, "stamps.json"), PackageCopy.shape.stamps)) ?? {};
  });
  return stamps;
}

/** Returns the stamp of the copy. Rejects if the master is not whole, as after a power cut or during its eviction. */
async function copyPart(
  master: CacheEntry,
  contents: Contents,
  part: string,
  folder: string,
): Promise<string> {
  const target = join(folder, part);
  await removeAll(target);
  await copyFiles([part], join(master.folder, "files"), folder);
  const copied = await measure(target);
  if (copied.bytes !== contents.parts[part]) throw new Error(`The cached ${part} is damaged.`);
  return copied.stamp;
}

/** The files and links that hold the directory's own path. Undefined if one holds it in a form that cannot be rewritten. */
async function findMentions(git: Git, made: string[], links: string[]): Promise<string[] | undefined> {
  const name = basename(git.folder);
  const search = [
    "grep",
    "--no-index",
    "--no-exclude-standard",
    "--no-color",
    "-l",
    "-z",
    "-F",
    "-e",
    name,
    "--",
  ];
  const { code, stdout } = await git.attempt([...search, ...made.map((path) => `:(literal)${path}`)]);
  if (code > 1) return undefined;
  const mentions: string[] = [];
  for (const file of [...splitFields(stdout).map((path) => join(git.folder, path)), ...links]) {
    const text = await textOf(file);
    if (!text.includes(name)) continue;
    if (text.includes("\0") || text.replaceAll(tailOf(git.folder), "").includes(name)) return undefined;
    mentions.push(relative(git.folder, file));
  }
  return mentions;
}

/** Two of the relay's directories differ only in this part of their paths, which no encoding alters. */
function tailOf(folder: string): string {
  return join(basename(dirname(folder)), basename(folder));
}

async function textOf(file: string): Promise<string> {
  return (await entryAt(file))?.isSymbolicLink() ? readlink(file, "latin1") : readFile(file, "latin1");
}

/** Gives the directory the master's file or link, with its own path in it. */
async function relocate(
  master: CacheEntry,
  { origin }: Contents,
  path: string,
  folder: string,
): Promise<void> {
  const [source, file] = [join(master.folder, "files", path), join(folder, path)];
  const [entry, text] = await Promise.all([lstat(source), textOf(source)]);
  const bytes = Buffer.from(text.replaceAll(tailOf(origin), tailOf(folder)), "latin1");
  await removeAll(file);
  await (entry.isSymbolicLink() ? symlink(bytes, file) : writeFile(file, bytes, { mode: entry.mode }));
}

async function partsOf(folder: string, made: readonly string[]): Promise<string[]> {
  const parts = made.map(async (path) => {
    const entry = await entryAt(join(folder, path));
    if (!entry?.isDirectory()) return entry ? [path] : [];
    return (await namesIn(join(folder, path))).map((name) => `${path}/${name}`);
  });
  return (await Promise.all(parts)).flat();
}

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to);
}

function isWithin(part: string, path: string): boolean {
  return `${path}/`.startsWith(`${part}/`);
}

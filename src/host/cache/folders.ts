// Copying, measuring and deleting whole folders. Nothing here follows a symbolic link.
import { createHash, randomUUID } from "node:crypto";
import {
  constants,
  copyFile,
  lstat,
  mkdir,
  readdir,
  readlink,
  rename,
  symlink,
  utimes,
} from "node:fs/promises";
import { dirname, join } from "node:path";
import { allEnded } from "../all-ended.ts";
import { onDisk } from "../file-names.ts";
import { entryAt, namesIn, removeAll } from "../files.ts";

const BLOCK_BYTES = 4096;

export interface Measure {
  /** Roughly the room on the disk. A copy has the same. */
  readonly bytes: number;
  /** Changes with every write, rename or link below the path. It rests on ctime, which no program can set. */
  readonly stamp: string;
  /** The symbolic links, by their paths. */
  readonly links: string[];
}

export async function measure(path: string): Promise<Measure> {
  const entry = await lstat(path);
  const stamp = `${entry.ino} ${entry.ctimeMs}`;
  if (entry.isSymbolicLink()) return { bytes: BLOCK_BYTES, stamp, links: [path] };
  if (!entry.isDirectory()) return { bytes: roomFor(entry.size), stamp, links: [] };
  const below = await Promise.all((await readdir(path)).sort().map((name) => measure(join(path, name))));
  return {
    bytes: below.reduce((sum, { bytes }) => sum + bytes, BLOCK_BYTES),
    stamp: createHash("sha1")
      .update([stamp, ...below.map((each) => each.stamp)].join())
      .digest("base64"),
    links: below.flatMap(({ links }) => links),
  };
}

/** A file's last block is half empty on average. */
export function roomFor(size: number): number {
  return size + BLOCK_BYTES / 2;
}

/**
 * Copies files, links and folders from one root to another. A copy shares its blocks where the file system can, but
 * never its inodes, so a write to one side does not reach the other. `fs.cp` would copy one file at a time.
 */
export async function copyFiles(
  paths: readonly string[],
  from: string,
  to: string,
  modifiedAt?: Date,
): Promise<void> {
  type Kind = { isDirectory(): boolean; isSymbolicLink(): boolean; isFile(): boolean };
  async function copy(kind: Kind, source: string, target: string): Promise<void> {
    if (kind.isSymbolicLink()) return symlink(await readlink(source), target);
    if (kind.isFile()) {
      await copyFile(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      if (modifiedAt) await utimes(target, modifiedAt, modifiedAt);
    } else {
      const entries = await readdir(source, { withFileTypes: true });
      await mkdir(target);
      await allEnded(entries.map((each) => copy(each, join(source, each.name), join(target, each.name))));
    }
  }
  for (const path of paths) {
    await mkdir(dirname(join(to, path)), { recursive: true });
    await copy(await lstat(join(from, path)), join(from, path), join(to, path));
  }
}

/** Replaces each file that has a second name by a copy, so that a write to it reaches nothing else. */
export async function breakHardLinks(path: string): Promise<void> {
  const entry = await entryAt(path);
  if (entry?.isDirectory())
    await allEnded((await namesIn(path)).map((name) => breakHardLinks(join(path, name))));
  else if (entry?.isFile() && entry.nlink > 1) {
    const draft = onDisk(join(dirname(path), randomUUID()));
    await copyFile(onDisk(path), draft, constants.COPYFILE_FICLONE);
    await rename(draft, onDisk(path));
  }
}

/** Deletes one file at a time. `fs.rm` queues them all at once, and every other file operation would wait behind them. */
export async function removeGradually(path: string): Promise<void> {
  if ((await entryAt(path))?.isDirectory())
    for (const name of await namesIn(path)) await removeGradually(join(path, name));
  await removeAll(path);
}

import type { Stats } from "node:fs";
import { lstat, mkdir, readdir, readFile, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { z } from "zod";
import { decodeName, onDisk } from "./file-names.ts";

/** Turns "no such file" into undefined, and lets every other failure through. */
export async function ifPresent<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw error;
  }
}

export function entryAt(path: string): Promise<Stats | undefined> {
  return ifPresent(lstat(onDisk(path)));
}

export async function namesIn(folder: string): Promise<string[]> {
  const names = await ifPresent(readdir(onDisk(folder), "buffer"));
  return (names ?? []).map((name) => decodeName(Buffer.from(name)));
}

export async function removeAll(path: string): Promise<void> {
  await ifPresent(rm(onDisk(path), { recursive: true, force: true, maxRetries: 3 }));
}

/** For git's `a/b/c`: `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  const names = path.split("/");
  return names.slice(1).map((_, depth) => names.slice(0, depth + 1).join("/"));
}

/** Removes the folders above a deleted file that hold nothing now, as git does. */
export async function removeEmptyFolders(root: string, path: string): Promise<void> {
  for (const folder of foldersAbove(path).reverse()) await rmdir(onDisk(join(root, folder))).catch(() => {});
}

export async function readRecord<Shape>(file: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
  const text = await ifPresent(readFile(file, "utf8"));
  return text === undefined ? undefined : schema.parse(JSON.parse(text));
}

/** After a crash the file holds the old record or the new one, never a part. */
export async function writeRecord(file: string, record: unknown): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, JSON.stringify(record));
}

/** Whether only real folders lead to these paths. Below a link, a path may be anybody's. */
export async function liesInFolders(root: string, paths: readonly string[]): Promise<boolean> {
  for (const above of new Set(paths.flatMap(foldersAbove)))
    if (!(await entryAt(join(root, above)))?.isDirectory()) return false;
  return true;
}

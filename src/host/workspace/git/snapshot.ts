import { randomUUID } from "node:crypto";
import { copyFile, mkdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { entryAt, removeAll } from "../../files.ts";
import { kindOf } from "../file-kind.ts";
import { type Git, joinFields } from "./git.ts";

export const LINK = "120000";
export const SUBMODULE = "160000";

export interface IndexSource {
  readonly git: Git;
  readonly scratch: string;
  /** An index to start from. Its timestamps spare git the hashing of files that have not changed. */
  readonly seed?: string;
}

export interface IndexEntry {
  readonly path: string;
  readonly mode: string;
  readonly id: string;
  /** Marked skip-worktree, as files outside a sparse checkout are. */
  readonly isSkipped: boolean;
}

/** The files that git does not ignore. */
export interface Listing {
  readonly tracked: IndexEntry[];
  readonly untracked: string[];
}

/** Lends an index under a fresh name, so that neither the real one nor a stale lock is ever met. */
export async function withScratchIndex<Result>(
  { git, scratch, seed }: IndexSource,
  work: (git: Git, file: string) => Promise<Result>,
): Promise<Result> {
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const file = join(scratch, `index-${randomUUID()}`);
  try {
    if (seed) await copyIndex(seed, file);
    return await work(git.withIndex(file), file);
  } finally {
    await removeAll(file);
  }
}

/** Git rereads files that are as new as the index, so a copy must not look newer than its source. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const source = await entryAt(from);
  if (!source) return;
  await copyFile(from, to);
  await utimes(to, source.atime, Math.floor(source.mtimeMs / 1000));
}

/** An entry that is marked skip-worktree. */
export const SKIPPED = /^S/;

/** `only` is matched with git's line, before the work of parsing it. */
export async function indexEntries(git: Git, only = /^/): Promise<IndexEntry[]> {
  const lines = await git.list(["ls-files", "-z", "-t", "--stage"]);
  return lines
    .filter((line) => only.test(line))
    .map((line) => {
      const tab = line.indexOf("\t");
      const [tag, mode = "", id = ""] = line.slice(0, tab).split(" ");
      return { path: line.slice(tab + 1), mode, id, isSkipped: tag === "S" };
    });
}

/** The files of submodules and nested repositories count as plain files, so that edits to them are seen. */
export async function listFiles(git: Git): Promise<Listing> {
  const [entries, others] = await Promise.all([indexEntries(git), listOthers(git)]);
  const listings = [others];
  const tracked: IndexEntry[] = [];
  for (const entry of entries) {
    if (entry.mode === SUBMODULE && (await entryAt(join(git.folder, entry.path, ".git"))))
      listings.push(await listNested(git, `${entry.path}/`));
    else tracked.push(entry);
  }
  return joinListings([{ tracked, untracked: [] }, ...listings]);
}

/** What the index lacks. Only the files of a nested repository count as tracked here. */
export async function listOthers(git: Git): Promise<Listing> {
  const others = await git.list(["ls-files", "-z", "--others", "--exclude-standard"]);
  const listings: Listing[] = [{ tracked: [], untracked: others.filter((path) => !path.endsWith("/")) }];
  for (const folder of others.filter((path) => path.endsWith("/")))
    listings.push(await listNested(git, folder));
  return joinListings(listings);
}

async function listNested(outer: Git, folder: string): Promise<Listing> {
  const root = join(outer.folder, folder);
  const { tracked, untracked } = await listFiles(outer.at(root).boundTo(join(root, ".git")));
  return {
    tracked: tracked.map((entry) => ({ ...entry, path: folder + entry.path })),
    untracked: untracked.map((path) => folder + path),
  };
}

function joinListings(listings: Listing[]): Listing {
  return {
    tracked: listings.flatMap(({ tracked }) => tracked),
    untracked: listings.flatMap(({ untracked }) => untracked),
  };
}

export async function updateIndex(git: Git, options: string[], paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await git.run(["update-index", ...options, "-z", "--stdin"], joinFields(paths));
}

export async function setEntries(git: Git, entries: readonly Omit<IndexEntry, "isSkipped">[]): Promise<void> {
  const lines = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  if (lines.length > 0) await git.run(["update-index", "-z", "--index-info"], joinFields(lines));
}

/** Makes the index hold these paths as they are on disk, whatever it or the ignore rules say of them. */
export async function readFromDisk(git: Git, paths: readonly string[]): Promise<void> {
  const present: string[] = [];
  const absent: string[] = [];
  for (const path of paths) ((await kindOf(git.folder, path)) ? present : absent).push(path);
  await updateIndex(git, ["--force-remove"], absent);
  await updateIndex(git, ["--add", "--replace"], present);
}

/** Brings a scratch index up to the disk, and returns its tree. The `frozen` entries stay as they are. */
export async function snapshot(git: Git, files: { frozen: string[]; added: string[] }): Promise<string> {
  await updateIndex(git, ["--skip-worktree"], files.frozen);
  await git.run(["add", "--update"]);
  await updateIndex(git, ["--add", "--remove", "--replace"], files.added);
  return git.run(["write-tree"]);
}

import { randomUUID } from "node:crypto";
import { copyFile, mkdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { entryAt, removeAll } from "./files.ts";
import { type Git, joinFields, splitFields } from "./git.ts";

export interface IndexSource {
  readonly git: Git;
  readonly scratch: string;
  /** An index to start from. Its timestamps spare git the hashing of files that have not changed. */
  readonly seed?: string;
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
async function copyIndex(from: string, to: string): Promise<void> {
  const source = await entryAt(from);
  if (!source) return;
  await copyFile(from, to);
  await utimes(to, source.atime, Math.floor(source.mtimeMs / 1000));
}

/**
 * Brings a scratch index up to all files that are not ignored, and returns their tree.
 * The files of submodules and nested repositories count as plain files, so that edits to them are seen.
 */
export async function snapshot(git: Git, leaveOut: (untracked: string) => boolean): Promise<string> {
  await revealHiddenEntries(git);
  await git.run(["add", "--update"]);
  const untracked = await filesOf(git, ["--others"]);
  const wanted = untracked.filter((path) => !leaveOut(readable(path)));
  await updateIndex(git, ["--add", "--remove", "--replace"], wanted);
  return git.run(["write-tree"]);
}

/** Git does not look at files marked assume-unchanged or skip-worktree, nor into submodules. */
async function revealHiddenEntries(git: Git): Promise<void> {
  const hidden = (await rawList(git, ["ls-files", "-z", "-v", "--stage"])).filter((entry) =>
    /^([hsS] |. 160000)/.test(entry),
  );
  const files: string[] = [];
  const submodules: string[] = [];
  for (const entry of hidden) {
    const path = entry.slice(entry.indexOf("\t") + 1);
    const onDisk = join(git.folder, readable(path));
    if (entry.startsWith("160000", 2)) {
      if (await entryAt(join(onDisk, ".git"))) submodules.push(path);
    } else if (entry.startsWith("h") || (await entryAt(onDisk))) files.push(path);
  }
  await updateIndex(git, ["--no-assume-unchanged"], files);
  await updateIndex(git, ["--no-skip-worktree"], files);
  await updateIndex(git, ["--force-remove"], submodules);
}

async function filesOf(git: Git, kinds: string[]): Promise<string[]> {
  const listed = await rawList(git, ["ls-files", "-z", "--exclude-standard", ...kinds]);
  const files = listed.filter((path) => !path.endsWith("/"));
  for (const folder of listed.filter((path) => path.endsWith("/"))) {
    for (const path of await filesOfNested(git.at(join(git.folder, readable(folder)))))
      files.push(folder + path);
  }
  return files;
}

async function filesOfNested(git: Git): Promise<string[]> {
  const files: string[] = [];
  for (const path of await filesOf(git, ["--cached", "--others"])) {
    const onDisk = join(git.folder, readable(path));
    if (!(await entryAt(onDisk))?.isDirectory()) files.push(path);
    else if (await entryAt(join(onDisk, ".git"))) {
      for (const inner of await filesOfNested(git.at(onDisk))) files.push(`${path}/${inner}`);
    }
  }
  return files;
}

/** Paths go from git back to git as Latin-1, which keeps every byte of a name that is not UTF-8. */
async function rawList(git: Git, args: string[]): Promise<string[]> {
  return splitFields((await git.bytes(args)).toString("latin1"));
}

function readable(rawPath: string): string {
  return Buffer.from(rawPath, "latin1").toString();
}

async function updateIndex(git: Git, options: string[], rawPaths: string[]): Promise<void> {
  if (rawPaths.length === 0) return;
  await git.run(["update-index", ...options, "-z", "--stdin"], Buffer.from(joinFields(rawPaths), "latin1"));
}

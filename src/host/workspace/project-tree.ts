import { realpath, rename } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { entryAt, ifPresent } from "../files.ts";
import type { Git } from "./git/git.ts";
import {
  type IndexEntry,
  indexEntries,
  listFiles,
  SUBMODULE,
  setEntries,
  snapshot,
  updateIndex,
  withScratchIndex,
} from "./git/snapshot.ts";
import type { Repositories } from "./local-workspace.ts";

/**
 * Saves the bytes of the user's files in the run's repository, and returns their tree. The user's git only says
 * which files there are. Its blobs will not do, since it may store a file in another form than it has on disk.
 */
export async function projectTree(
  { git, projectGit, user, home, paths, source }: Repositories,
  leaveOut: (untracked: string) => boolean = () => false,
): Promise<string> {
  const { scratch, projectIndex } = paths;
  const listing = await (user
    ? listFiles(user.git)
    : withScratchIndex({ git: projectGit, scratch }, listFiles));
  // The relay's home lies inside a project that is the user's home folder.
  const ownFiles = `${relative(source.root, await realpath(home.root)).replaceAll(sep, "/")}/`;
  const added = listing.untracked.filter((path) => !path.startsWith(ownFiles) && !leaveOut(path));

  const onDisk: IndexEntry[] = [];
  const elsewhere: IndexEntry[] = [];
  for (const entry of listing.tracked) {
    const isSparse = entry.isSkipped && !(await entryAt(join(source.root, entry.path)));
    (isSparse || entry.mode === SUBMODULE ? elsewhere : onDisk).push(entry);
  }
  const frozen = await withoutMissingBlobs(git, elsewhere);

  return withScratchIndex({ git: projectGit, scratch, seed: projectIndex }, async (indexed, file) => {
    const modes = new Map(onDisk.map(({ path, mode }) => [path, mode]));
    const isAdded = new Set(added);
    const kept = await dropOthers(indexed, ({ path, mode }) => modes.get(path) === mode || isAdded.has(path));
    const unread = onDisk.filter(({ path }) => !kept.has(path));
    // An entry gives a file its mode where the disk has none. Its blob is replaced once the file is read.
    const id = unread.length > 0 ? await git.run(["hash-object", "--stdin"], "") : "";
    await setEntries(indexed, [...unread.map((entry) => ({ ...entry, id })), ...frozen]);
    const tree = await snapshot(indexed, { frozen: frozen.map(({ path }) => path), added });
    await ifPresent(rename(file, projectIndex));
    return tree;
  });
}

/** Returns the paths that stay in the index. Git reads those again only if their timestamps have changed. */
async function dropOthers(indexed: Git, isWanted: (entry: IndexEntry) => boolean): Promise<Set<string>> {
  const kept = new Set<string>();
  const dropped: string[] = [];
  for (const entry of await indexEntries(indexed)) {
    if (isWanted(entry) && !entry.isSkipped) kept.add(entry.path);
    else dropped.push(entry.path);
  }
  await updateIndex(indexed, ["--force-remove"], dropped);
  return kept;
}

/** A partial clone has never fetched the files outside its sparse checkout, and neither does a run. */
async function withoutMissingBlobs(git: Git, entries: IndexEntry[]): Promise<IndexEntry[]> {
  if (entries.length === 0) return [];
  const ids = entries.map(({ id }) => `${id}\n`).join("");
  const answers = (await git.run(["cat-file", "--batch-check"], ids)).split("\n");
  return entries.filter(({ mode }, at) => mode === SUBMODULE || !answers[at]?.endsWith("missing"));
}

// Reading and replacing the files of a tree in the run's repository, with no directory.
import { posix } from "node:path";
import { z } from "zod";
import type { Revision } from "../../checks/judges.ts";
import type { Reader } from "../../checks/scripts.ts";
import type { Repositories } from "../local-workspace.ts";
import type { Git } from "./git.ts";
import { blobsBetween, filesBetween } from "./history.ts";
import { setEntries, updateIndex, withScratchIndex } from "./snapshot.ts";

/** A file of a tree. With the mode `000000` it stands for the file's absence. */
export const TreeEntry = z.object({ path: z.string(), mode: z.string(), id: z.string() });
export type TreeEntry = z.infer<typeof TreeEntry>;

/** The entries that turn one tree into the other. */
export async function entriesBetween(git: Git, from: string, to: string): Promise<TreeEntry[]> {
  return (await filesBetween(git, from, to)).map(({ path, mode, id }) => ({ path, mode, id }));
}

export function treeWith(
  { git, paths }: Repositories,
  tree: string,
  entries: readonly TreeEntry[],
): Promise<string> {
  return withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", tree]);
    await setEntries(indexed, entries);
    return indexed.run(["write-tree"]);
  });
}

export function filesOf(git: Git, tree: string): Promise<string[]> {
  return git.list(["ls-tree", "-r", "-z", "--name-only", tree]);
}

export function treeReader(git: Git, tree: string): Reader {
  return async (path) => {
    const { code, stdout } = await git.attempt(["cat-file", "blob", `${tree}:${path}`]);
    return code === 0 ? stdout.toString() : undefined;
  };
}

/** Takes paths from the project's folder, as the names of tests have them. */
export function projectReader({ git, source }: Repositories, tree: string): Reader {
  return (path) => treeReader(git, tree)(posix.join(source.prefix, path));
}

/** The text of each blob, by its id. One that does not exist is empty. */
export async function readBlobs(git: Git, ids: readonly string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (ids.length === 0) return texts;
  const output = await git.bytes(["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""));
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2] ?? -1);
    texts.set(id, output.toString("utf8", start, start + size));
    at = start + size + 1;
  }
  return texts;
}

/** Every file that differs between two trees. Only those that `isRead` picks have their text. */
export async function revisionsBetween(
  git: Git,
  { from, to }: { from: string; to: string },
  isRead: (path: string) => boolean,
): Promise<Revision[]> {
  const changes = [...(await blobsBetween(git, from, to))];
  const ids = changes.flatMap(([path, { before, after }]) =>
    isRead(path) ? [before ?? [], after ?? []].flat() : [],
  );
  const texts = await readBlobs(git, ids);
  const textOf = (id: string | undefined): string | undefined => id && (texts.get(id) ?? "");
  return changes.map(([path, { before, after }]) => ({ path, before: textOf(before), after: textOf(after) }));
}

/** The lines that a revision has and did not have before. */
export function addedLines({ before = "", after = "" }: Pick<Revision, "before" | "after">): string[] {
  const known = new Set(before.split("\n"));
  return after.split("\n").filter((line) => !known.has(line));
}

/** The files of a tree or a commit, by path. */
export async function entriesOf(
  git: Git,
  tree: string,
  only: (path: string) => boolean = () => true,
): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  for (const line of await git.list(["ls-tree", "-r", "-z", "--full-tree", tree])) {
    const tab = line.indexOf("\t");
    const path = line.slice(tab + 1);
    if (!only(path)) continue;
    const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
    entries.set(path, { path, mode, id });
  }
  return entries;
}

/** The tree `into`, or else an empty one, with these paths as the tree `from` has or lacks them. */
export async function copyPaths(
  { projectGit: git, paths: { scratch } }: Repositories,
  paths: readonly string[],
  { from, into }: { from: string; into?: string },
): Promise<string> {
  const wanted = new Set(paths);
  const entries = await entriesOf(git, from, (path) => wanted.has(path));
  return withScratchIndex({ git, scratch }, async (indexed) => {
    if (into) {
      await indexed.run(["read-tree", into]);
      await updateIndex(indexed, ["--force-remove"], paths);
    }
    await setEntries(
      indexed,
      paths.flatMap((path) => entries.get(path) ?? []),
    );
    return indexed.run(["write-tree"]);
  });
}

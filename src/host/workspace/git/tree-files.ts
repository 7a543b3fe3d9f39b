// Reading and replacing the files of a tree in the run's repository, with no directory.
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Revision } from "../../checks/judges.ts";
import type { Reader } from "../../checks/scripts.ts";
import type { LocalWorkspace, Repositories } from "../local-workspace.ts";
import type { Git } from "./git.ts";
import { blobsBetween, filesBetween } from "./history.ts";
import { ask, knownAnswer, noteAnswer, type Question } from "./known-answers.ts";
import { LINK, SUBMODULE, setEntries, updateIndex, withScratchIndex } from "./snapshot.ts";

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
    const { code, stdout } = await ask(git, {
      revisions: [tree],
      args: ["cat-file", "blob", `${tree}:${path}`],
    });
    return code === 0 ? stdout.toString() : undefined;
  };
}

/** Takes paths from the project's folder, as the names of tests have them. */
export function projectReader({ git, source }: Repositories, tree: string): Reader {
  return (path) => treeReader(git, tree)(posix.join(source.prefix, path));
}

/** The text of each blob, by its id. One that does not exist is empty. */
export async function readBlobs(
  git: Git,
  ids: readonly string[],
  encoding: BufferEncoding = "utf8",
): Promise<Map<string, string>> {
  const about = (id: string): Question => ({ revisions: [id], args: ["cat-file", "blob", id] });
  const texts = new Map<string, string>();
  const unread: string[] = [];
  for (const id of new Set(ids)) {
    const known = knownAnswer(about(id));
    if (known) texts.set(id, known.toString(encoding));
    else unread.push(id);
  }
  if (unread.length === 0) return texts;

  const output = await git.bytes(["cat-file", "--batch"], unread.map((id) => `${id}\n`).join(""));
  let at = 0;
  for (const id of unread) {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2] ?? -1);
    const bytes = output.subarray(start, start + size);
    // A copy, or it would keep the whole output in memory.
    if (size >= 0) noteAnswer(about(id), Buffer.from(bytes));
    texts.set(id, bytes.toString(encoding));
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
  const lines = (await listTree(git, tree)).filter((line) => only(pathIn(line)));
  return new Map(lines.map(parseEntry).map((entry) => [entry.path, entry]));
}

function listTree(git: Git, tree: string): Promise<string[]> {
  return git.list(["ls-tree", "-r", "-z", "--full-tree", tree]);
}

function pathIn(line: string): string {
  return line.slice(line.indexOf("\t") + 1);
}

function parseEntry(line: string): TreeEntry {
  const [mode = "", , id = ""] = line.split(/[ \t]/, 3);
  return { path: pathIn(line), mode, id };
}

const linksAndSubmodulesByBase = new LRUCache<string, TreeEntry[]>({ max: 50 });

/** Every checkout and snapshot needs these. So only the base is listed, once, and its difference gives the rest. */
export async function linksAndSubmodules(
  { git, base }: LocalWorkspace,
  commit: string,
): Promise<TreeEntry[]> {
  const isWanted = (mode: string): boolean => mode.startsWith(LINK) || mode.startsWith(SUBMODULE);
  const atBase =
    linksAndSubmodulesByBase.get(base) ?? (await listTree(git, base)).filter(isWanted).map(parseEntry);
  linksAndSubmodulesByBase.set(base, atBase);
  const changes = await entriesBetween(git, base, commit);
  const changed = new Set(changes.map(({ path }) => path));
  return [
    ...atBase.filter(({ path }) => !changed.has(path)),
    ...changes.filter(({ mode }) => isWanted(mode)),
  ];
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

import { createReadStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { foldersAbove, namesIn, readRecord, writeRecord } from "../../files.ts";
import { conflictPath, mergeTrees, pathsBetween } from "../git/history.ts";
import { copyPaths } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";

// What each run has written to a checkout, by which another run tells that from the user's own edits. It is kept in
// the run's folder, which outlasts the run's repository.

const Entry = z.object({
  runId: z.string(),
  root: z.string(),
  at: z.number(),
  files: z.array(z.string()),
  /** Trees of only those files, and the pack that holds both. */
  before: z.string(),
  after: z.string(),
  pack: z.string(),
});
type Entry = z.infer<typeof Entry>;

function folderOf({ home }: Pick<LocalWorkspace, "home">, runId: string): string {
  return join(home.runs, runId, "landed");
}

async function readLog(workspace: LocalWorkspace, runId: string): Promise<Entry[]> {
  return (await readRecord(join(folderOf(workspace, runId), "log.json"), z.array(Entry))) ?? [];
}

/** To be called before the files are written. An entry for a write that never happened does no harm. */
export async function logWrite(
  workspace: LocalWorkspace,
  files: string[],
  trees: { before: string; after: string },
): Promise<void> {
  const log = await readLog(workspace, workspace.runId);
  const entry = await packFiles(workspace, files, trees);
  await writeRecord(join(folderOf(workspace, workspace.runId), "log.json"), [...log, entry]);
}

/** Keeps the whole change that the run has put in the user's files, for an undo or a later commit. */
export async function keepChange(
  workspace: LocalWorkspace,
  trees: { before: string; after: string },
): Promise<void> {
  const entry = await packFiles(
    workspace,
    await pathsBetween(workspace.git, trees.before, trees.after),
    trees,
  );
  await writeRecord(join(folderOf(workspace, workspace.runId), "change.json"), entry);
}

/** `pack` is the path of the file that holds both trees. */
export async function readKeptChange(
  host: Pick<LocalWorkspace, "home">,
  runId: string,
): Promise<Pick<Entry, "before" | "after" | "pack"> | undefined> {
  const folder = folderOf(host, runId);
  const entry = await readRecord(join(folder, "change.json"), Entry);
  return entry && { before: entry.before, after: entry.after, pack: join(folder, entry.pack) };
}

async function packFiles(
  workspace: LocalWorkspace,
  files: string[],
  trees: { before: string; after: string },
): Promise<Entry> {
  const { git, runId, source } = workspace;
  const folder = folderOf(workspace, runId);
  const [before, after] = await Promise.all([
    copyPaths(workspace, files, { from: trees.before }),
    copyPaths(workspace, files, { from: trees.after }),
  ]);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const id = await git.run(
    ["pack-objects", "--quiet", "--revs", join(folder, "files")],
    `${before}\n${after}\n`,
  );
  return { runId, root: source.root, at: Date.now(), files, before, after, pack: `files-${id}.pack` };
}

/** Whose edits the change conflicts with. */
export interface Blame {
  /** The files that would conflict even if no other run had landed. */
  readonly userFiles: string[];
  /** The runs that have landed in a conflicting file since the base was taken. */
  readonly runs: string[];
}

/** Undoes the other runs' writes in `userTree`, newest first, and sees which conflicts remain. */
export async function blameConflicts(
  workspace: LocalWorkspace,
  { userTree, tip, conflicts }: { userTree: string; tip: string; conflicts: string[] },
): Promise<Blame> {
  const { git, home, source, base, baseTakenAt = 0 } = workspace;
  if (conflicts.length === 0) return { userFiles: [], runs: [] };
  const isInConflict = (path: string): boolean =>
    [path, ...foldersAbove(path)].some((each) => conflicts.includes(each));
  const writes: Entry[] = [];
  for (const runId of await namesIn(home.runs)) {
    if (runId === workspace.runId) continue;
    for (const entry of await readLog(workspace, runId)) {
      const isRelevant = entry.root === source.root && entry.files.some(isInConflict);
      if (isRelevant && entry.at >= baseTakenAt) writes.push(entry);
    }
  }
  if (writes.length === 0) return { userFiles: conflicts, runs: [] };

  let tree = userTree;
  for (const { runId, pack, before, after } of writes.toSorted((a, b) => b.at - a.at)) {
    await git.run(["unpack-objects", "-q"], createReadStream(join(folderOf(workspace, runId), pack)));
    ({ tree } = await mergeTrees(git, { base: after, ours: tree, theirs: before }));
  }
  const remaining = (await mergeTrees(git, { base, ours: tree, theirs: tip })).conflicts.map(conflictPath);
  return {
    userFiles: conflicts.filter((path) => remaining.includes(path)),
    runs: [...new Set(writes.map(({ runId }) => runId))],
  };
}

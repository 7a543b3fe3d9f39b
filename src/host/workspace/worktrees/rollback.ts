import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { ifPresent } from "../../files.ts";
import { joinFields } from "../git/git.ts";
import { blobsBetween, emptyTree, type MergedTree, mergeTrees, resolveRevision } from "../git/history.ts";
import { indexEntries, setEntries, updateIndex, withScratchIndex } from "../git/snapshot.ts";
import { readBlobs } from "../git/tree-files.ts";
import { worktreeTemplate } from "../run-repository.ts";
import type { Worktree } from "./worktree.ts";
import { commitsVisited } from "./worktree-git.ts";

// A worktree starts with the user's uncommitted work. Git commands that bring back an older state take that work
// out again, and this must not count as the team's change.

export interface OwnWork extends MergedTree {
  /** The files in which the user's uncommitted work was put back. */
  readonly restored: string[];
}

/** The worktree's start with the worker's own edits, and without what it merely rolled back. */
export async function withoutRollbacks(worktree: Worktree, work: string): Promise<OwnWork> {
  const { git, state, workspace } = worktree;
  const visited = await commitsVisited(worktree.folder);
  const builtOn = await latestKnown(worktree, visited);
  const moved =
    builtOn === state.start
      ? { tree: work, conflicts: [] }
      : await mergeTrees(git, { base: builtOn, ours: work, theirs: state.start });

  // With no commit of the user's, only a command that moves HEAD can reach an older state.
  const usedGit = visited.some((commit) => commit !== state.start);
  const undone = workspace.head || usedGit ? await findUndone(worktree, moved.tree) : new Map<string, Blob>();
  // A worker that was told, and removes the work again without moving HEAD, means it.
  if (!usedGit) for (const path of state.restored ?? []) undone.delete(path);
  if (undone.size === 0) return { ...moved, restored: [] };

  const base = await startWith(worktree, undone);
  const { tree, conflicts } = await mergeTrees(git, { base, ours: moved.tree, theirs: state.start });
  return { tree, conflicts: [...new Set([...moved.conflicts, ...conflicts])], restored: [...undone.keys()] };
}

/** The worker's own commits are not in the run's repository, so this is the one below them. */
async function latestKnown({ git, state }: Worktree, visited: readonly string[]): Promise<string> {
  for (const commit of new Set(visited.toReversed()))
    if (await resolveRevision(git, `${commit}^{commit}`)) return commit;
  return state.start;
}

/** Undefined for a file that does not exist. */
type Blob = string | undefined;

/** The files that have lost their uncommitted work, each with the content to which it was rolled back. */
async function findUndone(worktree: Worktree, work: string): Promise<Map<string, Blob>> {
  const { git, state, workspace } = worktree;
  const lastCommit = workspace.head ?? (await emptyTree(git));
  const uncommitted = await blobsBetween(git, lastCommit, workspace.base);
  const edits = await blobsBetween(git, state.start, work);
  const movedBlobs = new Set([...edits.values()].flatMap(({ before, after }) => (before ? [] : [after])));
  const undone = new Map<string, Blob>();
  for (const [path, { before: started, after: now }] of edits) {
    const user = uncommitted.get(path);
    if (!user || (!now && movedBlobs.has(started))) continue;
    const { before: committed, after: found } = user;
    if (now === committed || (now && (await isInHistory(worktree, path, now)))) {
      undone.set(path, now);
      continue;
    }
    if (!committed || !found || !started) continue;

    // A blob that a partial clone lacks is empty.
    const texts = await readBlobs(git, [committed, found, ...(now ? [now] : [])], "latin1");
    const [old, mine] = [linesOf(texts.get(committed)), linesOf(texts.get(found))];
    const text = linesOf(now && texts.get(now));
    const added = [...mine].filter((line) => !old.has(line));
    const removed = [...old].filter((line) => !mine.has(line));
    if (added.length + removed.length === 0 || added.some((line) => text.has(line))) continue;
    if (!now) undone.set(path, now);
    else if (removed.length === 0 || removed.some((line) => text.has(line))) undone.set(path, committed);
  }
  return undone;
}

function linesOf(text = ""): Set<string> {
  return new Set(text.split(/\r?\n/).filter((line) => line.trim()));
}

/** Whether the file is like that in one of the user's latest commits, or at the tip of a branch or tag. */
async function isInHistory({ git, workspace }: Worktree, path: string, blob: string): Promise<boolean> {
  if (!workspace.head) return false;
  const refs = await ifPresent(readFile(join(worktreeTemplate(workspace), "packed-refs"), "utf8"));
  const latest = await git.run(["rev-list", "--max-count=200", workspace.head, "--"]);
  const commits = new Set(`${latest}\n${refs ?? ""}`.match(/^[0-9a-f]+/gm));
  const names = joinFields([...commits].map((commit) => `${commit}:${path}`));
  return (await git.run(["cat-file", "--batch-check=%(objectname)", "-z"], names)).split("\n").includes(blob);
}

function startWith({ git, state, workspace }: Worktree, blobs: ReadonlyMap<string, Blob>): Promise<string> {
  return withScratchIndex({ git, scratch: workspace.paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", state.start]);
    const modes = new Map((await indexEntries(indexed)).map(({ path, mode }) => [path, mode]));
    await updateIndex(indexed, ["--force-remove"], [...blobs.keys()]);
    await setEntries(
      indexed,
      [...blobs].flatMap(([path, id]) => (id ? { path, id, mode: modes.get(path) ?? "100644" } : [])),
    );
    return indexed.run(["write-tree"]);
  });
}

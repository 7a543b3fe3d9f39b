import { join } from "node:path";
import { matchExtras } from "./extras.ts";
import { printable } from "./file-names.ts";
import { entryAt } from "./files.ts";
import { ignoredWork } from "./ignored-work.ts";
import type { LocalWorkspace } from "./local-workspace.ts";
import { filesOf } from "./tree-files.ts";
import { inWorktree, type Worktree, worktreeNumbers } from "./worktree.ts";

// Extras and ignored files do not land. If a worker writes to one, the reviewer and the user must hear of it.

/** The size and time of each such file. What lies in an ignored folder is a tool's output, and is passed over. */
async function stampsOf({ git, folder, state }: Worktree): Promise<Record<string, string>> {
  const ignored = await git.list([
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
  const isOpenCodes = matchExtras([]);
  const stamps: [string, string][] = [];
  for (const path of new Set([...state.extras, ...ignored])) {
    const entry = await entryAt(join(folder, path));
    if (entry?.isFile() && !isOpenCodes(path)) stamps.push([path, `${entry.size} ${entry.mtimeMs}`]);
  }
  return Object.fromEntries(stamps);
}

/** To be called when a step begins. */
export async function watchLeftOut(worktree: Worktree): Promise<void> {
  await worktree.save({ stamps: await stampsOf(worktree) });
}

/** To be called when a step is handed in. */
export async function recordLeftOut(worktree: Worktree): Promise<void> {
  const { stamps: before, leftOut = [] } = worktree.state;
  if (!before) return;
  const now = await stampsOf(worktree);
  const edited = Object.keys({ ...before, ...now }).filter((path) => before[path] !== now[path]);
  if (edited.length > 0) await worktree.save({ leftOut: [...new Set([...leftOut, ...edited])] });
}

/** What the run's workers edited, and the tree does not hold. */
export async function leftOutOf(workspace: LocalWorkspace, tree: string): Promise<string[]> {
  const edited = new Set<string>();
  for (const number of await worktreeNumbers(workspace))
    for (const path of await inWorktree(workspace, number, async ({ state }) => state.leftOut ?? []))
      edited.add(path);
  for (const { path } of await ignoredWork(workspace, tree)) edited.add(path);
  if (edited.size === 0) return [];
  for (const path of await filesOf(workspace.git, tree)) edited.delete(path);
  return [...edited].sort().map(printable);
}

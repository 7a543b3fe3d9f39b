import { mkdir, realpath } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { RelayError } from "../../../contract/errors.ts";
import { Merge } from "../../../contract/workspace.ts";
import { allEnded } from "../../all-ended.ts";
import { endRecorded } from "../../checks/orphans.ts";
import { entryAt, namesIn, readRecord, removeAll, removeEmptyFolders, writeRecord } from "../../files.ts";
import { exclusively } from "../exclusive.ts";
import type { Git } from "../git/git.ts";
import { listOthers, SUBMODULE, snapshot, withScratchIndex } from "../git/snapshot.ts";
import { linksAndSubmodules } from "../git/tree-files.ts";
import { type LocalWorkspace, tipOf } from "../local-workspace.ts";
import { addedOnPurpose } from "./added-files.ts";
import { matchExtras } from "./extras.ts";
import { applyLayout } from "./layout.ts";
import { redirectedLinks, redirectLinks } from "./links.ts";
import { takeSpareCheckout } from "./spare-checkouts.ts";
import { showCommit, stagedAdditions } from "./worktree-git.ts";

/** An implementer's number, from 1; the planner's directory; or the one for the checks, which no worker has. */
export type WorktreeName = number | "plan" | "check";

/** A merge that is decided, and is carried out from here however often that is interrupted. */
export const MergePlan = z.object({
  key: z.string(),
  answer: Merge,
  /** The worktree's files before and after. */
  work: z.string(),
  tree: z.string(),
  /** The branch before and after. A conflict leaves it where it is. */
  from: z.string(),
  to: z.string(),
});
export type MergePlan = z.infer<typeof MergePlan>;

const WorktreeState = z.object({
  /** Whatever is on disk of an `absent` worktree is half made or half removed. */
  stage: z.enum(["absent", "created", "set-up"]),
  /** What the worktree's work is measured against. */
  start: z.string(),
  /** The settings with which setup last began. */
  setUpWith: z.object({ setup: z.array(z.string()), carry: z.array(z.string()) }).optional(),
  /** For the check directory, the commit on which setup ran. */
  setUpOn: z.string().optional(),
  /** For the check directory, the files and folders that setup added. */
  madeBySetup: z.array(z.string()).optional(),
  /** For the check directory, whether its installs may have read more than manifests. Unset until setup has passed. */
  setupReadsCode: z.boolean().optional(),
  /** For the check directory: stale build output was removed, which another commit may need. */
  lacksExtras: z.boolean().optional(),
  extras: z.array(z.string()),
  conflicts: z.array(z.string()),
  /** The files in which, during this step, the user's uncommitted work was put back. */
  restored: z.array(z.string()).optional(),
  /** The files that do not land: as they were when this step began, and those that any step has edited. */
  stamps: z.record(z.string(), z.string()).optional(),
  leftOut: z.array(z.string()).optional(),
  /** It was last handed to the reviewer, not to an implementer. */
  underReview: z.boolean(),
  answers: z.array(z.object({ key: z.string(), answer: Merge })),
  pending: MergePlan.optional(),
});
type WorktreeState = z.infer<typeof WorktreeState>;

/** A folder with the files of one of the run's commits. */
export interface Worktree {
  readonly workspace: LocalWorkspace;
  readonly name: WorktreeName;
  readonly folder: string;
  /** The folder in the worktree that corresponds to the project. */
  readonly directory: string;
  /** The run's repository over this folder, with an index that only the host has. */
  readonly git: Git;
  readonly index: string;
  /** Where the commands that run in this worktree are recorded. */
  readonly commands: string;
  readonly state: Readonly<WorktreeState>;
  save(change: Partial<WorktreeState>): Promise<void>;
}

/** Gives the work sole use of a worktree. In place, only its state and `commands` have a meaning. */
export function inWorktree<Result>(
  workspace: LocalWorkspace,
  name: WorktreeName,
  work: (worktree: Worktree) => Promise<Result>,
): Promise<Result> {
  if (typeof name === "number" && (!Number.isSafeInteger(name) || name < 1)) {
    throw new RelayError("INVALID_INPUT", `There is no worktree ${name}. Worktrees are counted from 1.`);
  }
  const { paths } = workspace;
  const file = join(paths.state, `${storedName(name)}.json`);
  return exclusively(file, async () => {
    const folder = folderOf(workspace, name);
    const index = join(paths.repository, `${storedName(name)}.index`);
    const stored = await readRecord(file, WorktreeState);
    let saved = JSON.stringify(stored);
    const state: WorktreeState = stored ?? {
      stage: "absent",
      start: workspace.base,
      extras: [],
      conflicts: [],
      underReview: false,
      answers: [],
    };
    const commands = join(paths.commands, storedName(name));
    await endRecorded(commands);
    await removeAll(`${index}.lock`);
    return work({
      workspace,
      name,
      folder,
      directory: join(folder, workspace.source.prefix),
      git: workspace.git.at(folder).boundTo(paths.repository).withIndex(index),
      index,
      commands,
      state,
      async save(change) {
        const next = JSON.stringify(Object.assign(state, change));
        // A write waits for the disk, and opening a worktree again usually changes nothing.
        if (next === saved) return;
        await writeRecord(file, state);
        saved = next;
      },
    });
  });
}

/** A session is bound to its directory, so these names must stay for as long as any run may have them. */
function storedName(name: WorktreeName): string {
  return typeof name === "number" ? `lane-${name}` : name;
}

function folderOf({ paths }: LocalWorkspace, name: WorktreeName): string {
  return join(paths.worktrees, `${paths.tag}-${storedName(name)}`);
}

/** The implementers' worktrees that exist, or once did. */
export async function worktreeNumbers({ paths, mode }: LocalWorkspace): Promise<number[]> {
  if (mode === "in-place") return [];
  const names = [...(await namesIn(paths.state)), ...(await namesIn(paths.worktrees))];
  const numbers = names.flatMap((name) => /lane-(\d+)(?:\.json)?$/.exec(name)?.[1] ?? []).map(Number);
  return [...new Set(numbers)].sort((a, b) => a - b);
}

/** The directories in which workers may have sessions. */
export async function workerDirectories(workspace: LocalWorkspace): Promise<string[]> {
  const directories: string[] = [];
  for (const name of [...(await worktreeNumbers(workspace)), "plan" as const]) {
    const folder = folderOf(workspace, name);
    if (await entryAt(folder)) directories.push(resolve(await realpath(folder), workspace.source.prefix));
  }
  return directories;
}

export async function isIntact({ state, folder }: Worktree): Promise<boolean> {
  return state.stage !== "absent" && (await entryAt(folder)) !== undefined;
}

export async function requireIntact(worktree: Worktree): Promise<void> {
  if (await isIntact(worktree)) return;
  throw new RelayError(
    "NOT_FOUND",
    `The worktree ${worktree.folder} is gone. Do its step again, or start a new run.`,
  );
}

export async function deleteWorktree(worktree: Worktree): Promise<void> {
  await worktree.save({ stage: "absent", extras: [], conflicts: [], pending: undefined });
  await removeAll(worktree.index);
  await removeAll(worktree.folder);
}

/** Makes the worktree if need be, and leaves in it only the branch's tip, the extras and ignored files. */
export async function bringToTip(worktree: Worktree, use: { underReview: boolean }): Promise<string> {
  const tip = await tipOf(worktree.workspace);
  await checkOut(worktree, tip, use);
  return tip;
}

/** As `bringToTip`, for any of the run's commits. */
export async function checkOut(
  worktree: Worktree,
  commit: string,
  use = { underReview: false },
): Promise<void> {
  if (!(await isIntact(worktree))) {
    await deleteWorktree(worktree);
    if (!(await takeSpareCheckout(worktree))) {
      await removeAll(worktree.index);
      await mkdir(worktree.folder, { recursive: true, mode: 0o700 });
    }
  }
  await worktree.git.run(["read-tree", "--reset", "-u", commit]);
  await redirectLinks(worktree, commit);
  await allEnded([
    use.underReview ? showAsChange(worktree) : showCommit(worktree.workspace, worktree, commit),
    removeStrays(worktree),
  ]);
  await applyLayout(worktree.workspace, worktree.folder);
  await mkdir(worktree.directory, { recursive: true });
  const stage = worktree.state.stage === "absent" ? "created" : worktree.state.stage;
  await worktree.save({ ...use, stage, start: commit, conflicts: [], restored: undefined });
}

/** Leaves the worktree's own git at the run's base, so that a plain `git diff` shows the whole change, new files too. */
async function showAsChange({ workspace, git, folder, index: seed }: Worktree): Promise<void> {
  await withScratchIndex({ git, scratch: workspace.paths.scratch, seed }, async (atBase, index) => {
    await atBase.run(["reset", "--quiet", "--intent-to-add", workspace.base, "--", "."]);
    await showCommit(workspace, { folder, index }, workspace.base);
  });
}

async function removeStrays(worktree: Worktree): Promise<void> {
  const isExtra = matchExtras(worktree.state.extras);
  const untracked = await worktree.git.list(["ls-files", "-z", "--others", "--exclude-standard"]);
  const strays = untracked.filter((path) => !isExtra(path));
  for (const path of strays) {
    await removeAll(join(worktree.folder, path));
    // The worktree's directory stays, even when empty: a session may be living in it.
    const { prefix } = worktree.workspace.source;
    if (path.startsWith(prefix)) await removeEmptyFolders(worktree.directory, path.slice(prefix.length));
    else await removeEmptyFolders(worktree.folder, path);
  }
  // A stray .gitignore may have hidden more of them.
  if (strays.some((path) => basename(path) === ".gitignore")) await removeStrays(worktree);
}

function snapshotWith(worktree: Worktree, newFiles: (git: Git) => Promise<string[]>): Promise<string> {
  const { workspace, state } = worktree;
  const source = { git: worktree.git, scratch: workspace.paths.scratch, seed: worktree.index };
  return withScratchIndex(source, async (git) => {
    await git.run(["read-tree", "--reset", state.start]);
    const [entries, added] = await allEnded([linksAndSubmodules(workspace, state.start), newFiles(git)]);
    // The user has not checked these submodules out, so no change in one could land.
    const frozen = entries.filter(({ mode }) => mode === SUBMODULE).map(({ path }) => path);
    return snapshot(git, { frozen: [...frozen, ...(await redirectedLinks(worktree, entries))], added });
  });
}

/** The tree of the worktree's files, with new ones and those that the worker added to git, and no other extras. */
export function workTree(worktree: Worktree): Promise<string> {
  const isExtra = matchExtras(worktree.state.extras);
  return snapshotWith(worktree, async (git) => {
    const [{ tracked, untracked }, staged] = await allEnded([listOthers(git), stagedAdditions(worktree)]);
    const nested = tracked.filter(({ mode }) => mode !== SUBMODULE).map(({ path }) => path);
    const plain = [...untracked, ...nested].filter((path) => !isExtra(path));
    return [...plain, ...(await addedOnPurpose(worktree, new Set(staged), untracked.filter(isExtra)))];
  });
}

/** The tree of only those files that the worktree started with. */
export function trackedTree(worktree: Worktree): Promise<string> {
  return snapshotWith(worktree, async () => []);
}

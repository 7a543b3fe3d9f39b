import { mkdir, realpath } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import { Merge } from "../../contract/workspace.ts";
import { endRecorded } from "../checks/orphans.ts";
import { exclusively } from "./exclusive.ts";
import { matchExtras } from "./extras.ts";
import { entryAt, namesIn, readRecord, removeAll, removeEmptyFolders, writeRecord } from "./files.ts";
import type { Git } from "./git.ts";
import { type Site, tipOf } from "./site.ts";
import { snapshot, withScratchIndex } from "./snapshot.ts";

/** A merge that is decided, and is carried out from here however often that is interrupted. */
export const MergePlan = z.object({
  key: z.string(),
  answer: Merge,
  /** The lane's files before and after. */
  work: z.string(),
  tree: z.string(),
  /** The branch before and after. A conflict leaves it where it is. */
  from: z.string(),
  to: z.string(),
});
export type MergePlan = z.infer<typeof MergePlan>;

const LaneState = z.object({
  /** Whatever is on disk of an `absent` lane is half made or half removed. */
  stage: z.enum(["absent", "created", "set-up"]),
  /** What the lane's work is measured against. Its HEAD will not do, since a worker can move that. */
  start: z.string(),
  extras: z.array(z.string()),
  conflicts: z.array(z.string()),
  /** It was last handed to the checks and the reviewer, not to an implementer. */
  underReview: z.boolean(),
  answers: z.array(z.object({ key: z.string(), answer: Merge })),
  pending: MergePlan.optional(),
});
type LaneState = z.infer<typeof LaneState>;

export interface Lane {
  readonly site: Site;
  readonly folder: string;
  /** The folder in the worktree that corresponds to the project. */
  readonly directory: string;
  readonly gitDir: string;
  readonly git: Git;
  /** Where the commands that run in this lane are recorded. */
  readonly commands: string;
  readonly state: Readonly<LaneState>;
  save(change: Partial<LaneState>): Promise<void>;
}

/** Gives the work sole use of a lane. In place, only the lane's state and `commands` have a meaning. */
export function inLane<Result>(
  site: Site,
  number: number,
  work: (lane: Lane) => Promise<Result>,
): Promise<Result> {
  if (!Number.isSafeInteger(number) || number < 1) {
    throw new RelayError("INVALID_INPUT", `There is no lane ${number}. Lanes are counted from 1.`);
  }
  const file = join(site.paths.state, `lane-${number}.json`);
  return exclusively(file, async () => {
    const folder = laneFolder(site, number);
    // Git names a worktree's own folder after the worktree, so a half-made one can be found.
    const gitDir = join(site.repository.commonDir, "worktrees", basename(folder));
    const state: LaneState = (await readRecord(file, LaneState)) ?? {
      stage: "absent",
      start: site.workspace.base,
      extras: [],
      conflicts: [],
      underReview: false,
      answers: [],
    };
    const commands = join(site.paths.commands, `lane-${number}`);
    await endRecorded(commands);
    return work({
      site,
      folder,
      directory: join(folder, site.repository.prefix),
      gitDir,
      git: site.git.at(folder).boundTo(gitDir),
      commands,
      state,
      save: (change) => writeRecord(file, Object.assign(state, change)),
    });
  });
}

function laneFolder({ paths }: Site, number: number): string {
  return join(paths.worktrees, `${paths.tag}-lane-${number}`);
}

export async function laneNumbers({ paths, workspace }: Site): Promise<number[]> {
  if (workspace.mode === "in-place") return [];
  const names = [...(await namesIn(paths.state)), ...(await namesIn(paths.worktrees))];
  const numbers = names.flatMap((name) => /lane-(\d+)(?:\.json)?$/.exec(name)?.[1] ?? []).map(Number);
  return [...new Set(numbers)].sort((a, b) => a - b);
}

export async function laneDirectories(site: Site): Promise<string[]> {
  const directories: string[] = [];
  for (const number of await laneNumbers(site)) {
    const folder = laneFolder(site, number);
    if (await entryAt(folder)) directories.push(resolve(await realpath(folder), site.repository.prefix));
  }
  return directories;
}

export async function isIntact(lane: Lane): Promise<boolean> {
  if (lane.state.stage === "absent") return false;
  return Boolean((await entryAt(lane.folder)) && (await entryAt(join(lane.gitDir, "HEAD"))));
}

export async function requireIntact(lane: Lane): Promise<void> {
  if (await isIntact(lane)) return;
  throw new RelayError(
    "NOT_FOUND",
    `The worktree ${lane.folder} is gone. Do its step again, or start a new run.`,
  );
}

export async function deleteWorktree(lane: Lane): Promise<void> {
  await lane.save({ stage: "absent", extras: [], conflicts: [], pending: undefined });
  await exclusively(`worktrees of ${lane.site.repository.commonDir}`, () => removeAll(lane.gitDir));
  await removeAll(lane.folder);
}

async function createWorktree(lane: Lane, commit: string): Promise<void> {
  const { git, repository, paths } = lane.site;
  await deleteWorktree(lane);
  await mkdir(paths.worktrees, { recursive: true, mode: 0o700 });
  // Git reads every worktree while it adds one, and fails on one that is still being written.
  await exclusively(`worktrees of ${repository.commonDir}`, () =>
    git
      .at(repository.root)
      .run(["worktree", "add", "--quiet", "--detach", "--no-checkout", lane.folder, commit]),
  );
}

export async function removeStaleLocks(lane: Lane): Promise<void> {
  const locks = (await namesIn(lane.gitDir)).filter((name) => name.endsWith(".lock"));
  await Promise.all(locks.map((name) => removeAll(join(lane.gitDir, name))));
}

/** Makes the worktree if need be, and leaves in it only the branch's tip, the extras and ignored files. */
export async function bringToTip(lane: Lane, use: { underReview: boolean }): Promise<string> {
  const tip = await tipOf(lane.site);
  if (!(await isIntact(lane))) await createWorktree(lane, tip);
  await removeStaleLocks(lane);
  await lane.git.run(["checkout", "--quiet", "--force", "--detach", tip, "--"]);
  await removeStrays(lane);
  await mkdir(lane.directory, { recursive: true });
  const stage = lane.state.stage === "absent" ? "created" : lane.state.stage;
  await lane.save({ ...use, stage, start: tip, conflicts: [] });
  return tip;
}

async function removeStrays(lane: Lane): Promise<void> {
  const isExtra = matchExtras(lane.state.extras);
  const untracked = await lane.git.list(["ls-files", "-z", "--others", "--exclude-standard"]);
  const strays = untracked.filter((path) => !isExtra(path));
  for (const path of strays) {
    await removeAll(join(lane.folder, path));
    // The lane's directory stays, even when empty: a session may be living in it.
    const { prefix } = lane.site.repository;
    if (path.startsWith(prefix)) await removeEmptyFolders(lane.directory, path.slice(prefix.length));
    else await removeEmptyFolders(lane.folder, path);
  }
  // A stray .gitignore may have hidden more of them.
  if (strays.some((path) => basename(path) === ".gitignore")) await removeStrays(lane);
}

function fromStart(lane: Lane, read: (git: Git) => Promise<string>): Promise<string> {
  const source = { git: lane.git, scratch: lane.site.paths.scratch, seed: join(lane.gitDir, "index") };
  return withScratchIndex(source, async (git) => {
    await git.run(["read-tree", "--reset", lane.state.start]);
    return read(git);
  });
}

/** The tree of the lane's files, new ones included and extras left out. */
export function workTree(lane: Lane): Promise<string> {
  return fromStart(lane, (git) => snapshot(git, matchExtras(lane.state.extras)));
}

/** The tree of only those files that the lane started with. */
export function trackedTree(lane: Lane): Promise<string> {
  return fromStart(lane, async (git) => {
    await git.run(["add", "--update"]);
    return git.run(["write-tree"]);
  });
}

import { join } from "node:path";
import { z } from "zod";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Landing } from "../../contract/landing.ts";
import { exclusively } from "./exclusive.ts";
import { printable } from "./file-names.ts";
import { FileSwap } from "./file-swap.ts";
import { entryAt, readRecord, writeRecord } from "./files.ts";
import { joinFields } from "./git.ts";
import { handOver } from "./hand-over.ts";
import {
  type BlobChange,
  blobsBetween,
  commitTree,
  isAncestor,
  mergeCommits,
  pathsBetween,
} from "./history.ts";
import { keepLineEndings } from "./line-endings.ts";
import { type LocalWorkspace, tipOf } from "./local-workspace.ts";
import { updateIndex, withScratchIndex } from "./snapshot.ts";
import { takeCommand, writeTakeCommand } from "./take-command.ts";
import type { UserBranch } from "./user-refs.ts";
import { readUserTree } from "./user-tree.ts";

const LastLanding = z.object({
  tip: z.string(),
  applied: z.boolean(),
  /** The change is on a branch that the user's own git can merge, so the run's repository is not needed for it. */
  mergeable: z.boolean().optional(),
  /** Files outside the user's sparse checkout that the change deleted. */
  sparseDeletions: z.array(z.string()).optional(),
  /** Files that the change deleted, and that the user had not committed as they were. */
  uncommittedDeletions: z.array(z.string()).optional(),
});
type LastLanding = z.infer<typeof LastLanding>;

type Changes = ReadonlyMap<string, BlobChange>;

function recordOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "landing.json");
}

/** Gives the work sole use of the user's tree, with no half-made landing of this run in it. */
export function afterLastLanding<Result>(
  workspace: LocalWorkspace,
  work: (last: LastLanding | undefined, swap: FileSwap) => Promise<Result>,
): Promise<Result> {
  const { source, paths } = workspace;
  return exclusively(`landing in ${source.root}`, async () => {
    const swap = new FileSwap(source.root, join(paths.state, "landing"));
    const last = await readRecord(recordOf(workspace), LastLanding);
    await (last?.applied ? swap.forget() : swap.backOut());
    return work(last, swap);
  });
}

export async function land(workspace: LocalWorkspace, mode: "apply" | "branch"): Promise<Landing> {
  const { projectGit, base } = workspace;
  if (workspace.mode === "in-place") return { status: "applied" };
  return afterLastLanding(workspace, async (last, swap) => {
    const tip = await tipOf(workspace);
    if (last?.applied && last.tip === tip) return finishApplying(workspace, last);
    await writeRecord(recordOf(workspace), { tip, applied: false });

    const changes = await blobsBetween(projectGit, base, tip);
    // Before the files are hashed, so that an edit at any later moment shows as a difference from the backup.
    if (mode === "apply") await swap.backUp([...changes.keys()]);
    const { tree, obstacles, sparse } = await readUserTree(workspace, changes);
    const ours = await commitTree(projectGit, tree, [base], "The user's tree at landing");
    const merged = await mergeCommits(projectGit, ours, tip);
    let collisions = [...new Set([...obstacles, ...merged.conflicts])];

    // An empty change needs no branch.
    if (collisions.length === 0 && (mode === "apply" || changes.size === 0)) {
      const uncommitted = await uncommittedAmong(workspace, tree, changes);
      await swap.keep(uncommitted, workspace.paths.replaced);
      collisions = await swapIn(workspace, swap, changes, { from: tree, to: merged.tree });
      if (collisions.length === 0) {
        const applied = {
          tip,
          applied: true,
          sparseDeletions: sparse.filter((path) => !changes.get(path)?.after),
          uncommittedDeletions: uncommitted.filter((path) => !changes.get(path)?.after),
        };
        await writeRecord(recordOf(workspace), applied);
        await swap.forget();
        return finishApplying(workspace, applied);
      }
    }
    await swap.forget();
    await writeTakeCommand(workspace, obstacles);
    return leaveToUser(workspace, mode, { tip, changes, collisions });
  });
}

/** The changed files that the user's tree has in another form than their last commit. */
async function uncommittedAmong(
  { git, head }: LocalWorkspace,
  tree: string,
  changes: Changes,
): Promise<string[]> {
  const differing = await pathsBetween(git, head ?? (await git.run(["mktree"], "")), tree, "d");
  return differing.filter((path) => changes.has(path));
}

/** Git takes a missing file outside a sparse checkout for unchanged, so its deletion shows only in the index. */
async function finishApplying(
  { user, paths }: LocalWorkspace,
  { sparseDeletions = [], uncommittedDeletions = [] }: LastLanding,
): Promise<Landing> {
  const git = user?.git.withSettings(["core.sparseCheckout=true"]);
  if (git) await updateIndex(git, ["--force-remove"], sparseDeletions);
  const files = uncommittedDeletions.map(printable);
  return { status: "applied", ...(files.length > 0 && { deleted: { files, savedIn: paths.replaced } }) };
}

async function swapIn(
  { projectGit: git, paths }: LocalWorkspace,
  swap: FileSwap,
  changes: Changes,
  { from, to }: { from: string; to: string },
): Promise<string[]> {
  const [deleted, written] = await Promise.all([
    pathsBetween(git, from, to, "D"),
    pathsBetween(git, from, to, "d"),
  ]);
  await withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", to]);
    await indexed.run(["checkout-index", `--prefix=${swap.after}/`, "-z", "--stdin"], joinFields(written));
  });
  for (const [path, change] of changes) await keepLineEndings(git, swap.after, path, change);
  try {
    return await swap.apply([...deleted, ...written]);
  } catch (cause) {
    const message = `The change could not be written to ${git.folder}: ${messageOf(cause)}. It is safe in the run's repository. Fix that, then retry.`;
    throw new RelayError("STORAGE_FAILED", message, { cause });
  }
}

/** Hands the change over as a branch if it can, and finds the command with which the user takes it. */
async function leaveToUser(
  workspace: LocalWorkspace,
  mode: "apply" | "branch",
  { tip, changes, collisions }: { tip: string; changes: Changes; collisions: string[] },
): Promise<Landing> {
  const branch = await handOver(workspace, { tip, touched: [...changes.keys()] });
  const command = takeCommand(workspace);
  if (mode === "apply") {
    return {
      status: "collided",
      ...("name" in branch && { branch: branch.name }),
      command,
      files: collisions.map(printable),
    };
  }
  if ("inseparable" in branch)
    return { status: "withheld", command, files: branch.inseparable.map(printable) };

  const merge = collisions.length === 0 ? await mergeCommand(workspace, branch, changes) : undefined;
  if (merge) await writeRecord(recordOf(workspace), { tip, applied: false, mergeable: true });
  return { status: "on_branch", branch: branch.name, command: merge ?? command };
}

/** Undefined where `git merge` would refuse, or would bring in commits that are not the team's. */
async function mergeCommand(
  { user, source }: LocalWorkspace,
  { name, onto = name }: UserBranch,
  changes: Changes,
): Promise<string | undefined> {
  if (!user || !(await isAncestor(user.git, onto, "HEAD"))) return undefined;
  for (const [path, { before }] of changes)
    if (!before && (await entryAt(join(source.root, path)))) return undefined;
  const differing = (...options: string[]): Promise<string[]> =>
    user.git.list(["diff-index", "-z", "--name-only", "--ignore-submodules=dirty", ...options, "HEAD", "--"]);
  const isInTheWay =
    (await differing("--cached")).length > 0 || (await differing()).some((path) => changes.has(path));
  return `git merge ${isInTheWay ? "--autostash " : ""}${name}`;
}

import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { entryAt, foldersAbove, removeAll } from "../../files.ts";
import type { Git } from "../git/git.ts";
import { commitTree, emptyTree, isAncestor, mergeCommits, resolveRevision } from "../git/history.ts";
import { readFromDisk, withScratchIndex } from "../git/snapshot.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import type { UserGit } from "../source.ts";
import { checkOut, inWorktree, type Worktree } from "../worktrees/worktree.ts";
import {
  deleteUserBranch,
  readUserBranch,
  recordUserBranch,
  setUserRef,
  tipOfUserBranch,
  type UserBranch,
} from "./user-refs.ts";

/** The run's tip, and the paths in which it differs from the base. */
export interface Change {
  readonly tip: string;
  readonly touched: readonly string[];
}

/** The files whose change cannot be told apart from what the user's last commit lacks. */
interface Inseparable {
  readonly inseparable: readonly string[];
}

/** A commit in the user's repository that no ref leads to yet. */
export interface MadeBranch {
  readonly user: UserGit;
  readonly commit: string;
  readonly onto: string;
  /** The run's tip that it stands for. */
  readonly tip: string;
  /** The user has no commit yet, and `onto` is an empty one that stands in. */
  readonly isFirst?: boolean;
}

/** As `makeDraft`, but with the commit of the run's branch if that was handed over already. A branch needs a first commit. */
export async function makeBranch(
  workspace: LocalWorkspace,
  change: Change,
): Promise<MadeBranch | Inseparable> {
  const { user, head } = workspace;
  const { tip, touched } = change;
  if (!user || !head) return { inseparable: touched };
  const earlier = await readUserBranch(workspace);
  if (earlier?.tip === tip && earlier.onto) return { user, commit: earlier.commit, onto: earlier.onto, tip };
  return makeDraft(workspace, change);
}

/**
 * Makes a commit that holds the team's change and nothing else, on the user's last commit. It is still to get its
 * author and message. There is none if the change builds on their uncommitted work, or lies in a submodule.
 */
export async function makeDraft(
  workspace: LocalWorkspace,
  change: Change,
): Promise<MadeBranch | Inseparable> {
  const { user, position } = workspace;
  const { tip, touched } = change;
  if (!user) return { inseparable: touched };
  const head = workspace.head ?? (await commitTree(user.git, await emptyTree(user.git), [], "Nothing"));
  const nested = await inNestedRepositories(workspace.source.root, touched);
  if (nested.length > 0) return { inseparable: nested };

  // Not HEAD, which may have the commits of another branch.
  const now = position.branch && (await resolveRevision(user.git, position.branch));
  const hasAdvanced = now && now !== head && (await isAncestor(user.git, head, now));
  let made = await replay(workspace, user, change, hasAdvanced ? now : head);
  if ("inseparable" in made && hasAdvanced) made = await replay(workspace, user, change, head);
  return "inseparable" in made ? made : { ...made, user, tip, ...(!workspace.head && { isFirst: true }) };
}

/** Gives the user's repository a branch with that commit, in place of any earlier one of this run. */
export async function handOver(
  workspace: LocalWorkspace,
  { user, isFirst: _, ...made }: MadeBranch,
): Promise<UserBranch> {
  let branch = await readUserBranch(workspace);
  if (branch?.tip !== made.tip) {
    if (branch) await deleteUserBranch(user, branch);
    const wanted = `${workspace.branch}`;
    const name = (await tipOfUserBranch(user, wanted)) ? `${wanted}-${made.commit.slice(0, 7)}` : wanted;
    branch = { ...made, name };
    await recordUserBranch(workspace, branch);
  }
  if (!(await tipOfUserBranch(user, branch.name)))
    await setUserRef(user, `refs/heads/${branch.name}`, branch.commit);
  return branch;
}

async function inNestedRepositories(root: string, paths: readonly string[]): Promise<string[]> {
  const nested = new Set<string>();
  for (const folder of new Set(paths.flatMap(foldersAbove))) {
    if (await entryAt(join(root, folder, ".git"))) nested.add(folder);
  }
  return paths.filter((path) => foldersAbove(path).some((folder) => nested.has(folder)));
}

/**
 * Makes the commit with the user's git, so that their filters and line endings apply. The work in between holds
 * uncommitted files, so it goes to a temporary store, and only what the result needs is copied to theirs.
 */
async function replay(
  workspace: LocalWorkspace,
  user: UserGit,
  change: Change,
  onto: string,
): Promise<{ commit: string; onto: string } | Inseparable> {
  const { scratch } = workspace.paths;
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const objects = await mkdtemp(join(scratch, "objects-"));
  try {
    await mkdir(join(objects, "info"));
    await writeFile(join(objects, "info", "alternates"), `${join(user.commonDir, "objects")}\n`);
    // Filters need the files on disk, and the planner is done with its directory.
    const commit = await inWorktree(workspace, "plan", (worktree) => {
      const git = user.git.at(worktree.folder).boundTo(user.gitDir).withObjects(objects);
      return replayChange(worktree, git, change, onto);
    });
    if (typeof commit !== "string") return commit;
    const pack = join(objects, "result");
    const id = await user.git
      .withObjects(objects)
      .run(["pack-objects", "--quiet", "--revs", pack], `${commit}\n^${onto}\n`);
    await user.git.run(["unpack-objects", "-q"], createReadStream(`${pack}-${id}.pack`));
    return { commit, onto };
  } finally {
    await removeAll(objects);
  }
}

async function replayChange(
  worktree: Worktree,
  git: Git,
  { tip, touched }: Change,
  onto: string,
): Promise<string | Inseparable> {
  const { base, paths } = worktree.workspace;
  /** `onto`, with the touched files of one of the run's commits as the user's git would store them. */
  const stored = async (commit: string): Promise<string> => {
    await checkOut(worktree, commit);
    // That points links to the user's checkout at the worktree, and a branch must have them as they are.
    await worktree.git.run(["read-tree", "--reset", "-u", commit]);
    return withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
      await indexed.run(["read-tree", onto]);
      await readFromDisk(indexed, touched);
      // Otherwise a partial clone would fetch every blob that it lacks.
      return indexed.run(["write-tree", "--missing-ok"]);
    });
  };
  const found = await commitTree(git, await stored(base), [], "As the team found it");
  const committed = await commitTree(git, `${onto}^{tree}`, [found], "Without uncommitted work");
  const changed = await commitTree(git, await stored(tip), [found], "With the team's change");
  const { tree, conflicts } = await mergeCommits(git, committed, changed);
  return conflicts.length > 0
    ? { inseparable: conflicts }
    : commitTree(git, tree, [onto], "The team's change");
}

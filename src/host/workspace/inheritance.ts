import { join } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import type { BaseUpdate } from "../../contract/landing.ts";
import { listedFiles } from "../file-names.ts";
import { checkedOutTree } from "./commits/committed-tree.ts";
import { readUserBranch, tipOfUserBranch } from "./commits/user-refs.ts";
import { commitsBetween, commitTree, mergeTrees, pathsBetween, resolveRevision } from "./git/history.ts";
import { linkObjects } from "./git/objects.ts";
import { copyPaths } from "./git/tree-files.ts";
import { readAppliedChange } from "./landing/applied-change.ts";
import { commitBase, snapshotOf } from "./landing/base-move.ts";
import { readLandingRecord } from "./landing/landing-record.ts";
import { type LocalWorkspace, type Repositories, tipOf } from "./local-workspace.ts";
import type { UserGit } from "./source.ts";

/** What a run's branch begins with. */
export interface Start {
  readonly head: string | undefined;
  readonly base: string;
  readonly baseTakenAt: number | undefined;
  readonly tip: string;
  readonly inFiles?: string;
  /** A move of the base that no checks have followed yet. */
  readonly update?: BaseUpdate;
}

/** An earlier run, whose change a new one goes on with. */
export interface Parent {
  readonly workspace: LocalWorkspace;
  readonly hasRepository: boolean;
  /** Its change is in the user's files, and is only to be committed. */
  readonly inFiles?: boolean | undefined;
}

/** Copies the parent's base and steps into a new repository, which then needs nothing of the parent's. */
export async function inherit(repositories: Repositories, parent: Parent): Promise<Start> {
  const { workspace, hasRepository, inFiles = false } = parent;
  const { head, base, baseTakenAt, paths, update } = workspace;
  if (await wasApplied(parent)) return fromAppliedChange(repositories, workspace, inFiles);
  if (!hasRepository) return fromUserBranch(repositories, workspace);
  const tip = await tipOf(workspace);
  await linkObjects(join(paths.repository, "objects"), join(repositories.paths.repository, "objects"));
  return { head, base, baseTakenAt, tip, ...(update?.status === "moved" && { update }) };
}

export async function wasApplied({ workspace, inFiles }: Parent): Promise<boolean> {
  return Boolean(inFiles || workspace.mode === "in-place" || (await readLandingRecord(workspace))?.applied);
}

/**
 * The user's files are the tip if they have the change, and the base if it was undone. If later edits overlap it, its
 * files are taken as the run knew them, and the overlap shows at the landing.
 */
async function fromAppliedChange(
  repositories: Repositories,
  parent: LocalWorkspace,
  inFiles: boolean,
): Promise<Start> {
  const { git, user } = repositories;
  const baseTakenAt = Date.now();
  const head = user && (await resolveRevision(user.git, "HEAD"));
  const [now, change] = [await snapshotOf(repositories), await readAppliedChange(repositories, parent)];
  const files = await pathsBetween(git, change.before, change.after);
  const before = await copyPaths(repositories, files, { from: change.before, into: now });
  const after = await copyPaths(repositories, files, { from: change.after, into: now });
  const withIt = await mergeTrees(git, { base: before, ours: now, theirs: after });
  const without = await mergeTrees(git, { base: after, ours: now, theirs: before });

  const lacking = (await pathsBetween(git, now, withIt.tree)).filter(
    (path) => !withIt.conflicts.includes(path),
  );
  if (inFiles && lacking.length > 0) {
    const message = `The change of ${parent.runId} is no longer in ${listedFiles(lacking)}, so it cannot be committed. Bring it back, or commit what is left by hand.`;
    throw new RelayError("CONFLICT", message);
  }
  const isClean = withIt.conflicts.length + without.conflicts.length === 0;
  const base = await commitBase(repositories, head, isClean ? without.tree : before);
  const tip = await commitTree(git, isClean ? withIt.tree : after, [base], `The change of ${parent.runId}`);
  return { head, base, baseTakenAt, tip, ...(inFiles && { inFiles: tip }) };
}

/** A run that has handed over a branch keeps no other copy of its change. */
async function fromUserBranch(repositories: Repositories, parent: LocalWorkspace): Promise<Start> {
  const { user } = repositories;
  const branch = await readUserBranch(parent);
  const { name = `${parent.branch}`, onto: head = parent.base } = branch ?? {};
  const end = user && (await tipOfUserBranch(user, name));
  if (!end) {
    const message = `The change of ${parent.runId} is gone: its repository was cleaned up, and there is no branch ${name}. Its last patch is ${parent.paths.patchFile}`;
    throw new RelayError("NOT_FOUND", message);
  }
  const start = await fromUserCommits(repositories, user, head, branch?.commit ?? end);
  return { ...start, baseTakenAt: parent.baseTakenAt };
}

/** The commits of the user's repository from `head` to `end`, as they would be on the disk. */
export async function fromUserCommits(
  repositories: Repositories,
  user: UserGit,
  head: string,
  end: string,
): Promise<Start> {
  const { git } = repositories;
  const snapshot = await snapshotOf(repositories);
  const base = await commitBase(repositories, head, await checkedOutTree(repositories, user, head, snapshot));
  let tip = base;
  for (const { commit, message } of await commitsBetween(user.git, head, end))
    tip = await commitTree(git, await checkedOutTree(repositories, user, commit, tip), [tip], message);
  return { head, base, baseTakenAt: undefined, tip };
}

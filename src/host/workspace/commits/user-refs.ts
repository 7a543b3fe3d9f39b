import { join } from "node:path";
import { z } from "zod";
import type { Workspace } from "../../../contract/workspace.ts";
import { readRecord, writeRecord } from "../../files.ts";
import { commitTree, isAncestor, pathsBetween, resolveRevision, treeOf, unlockRef } from "../git/history.ts";
import { readFromDisk, withScratchIndex } from "../git/snapshot.ts";
import { filesOf } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import type { UserGit } from "../source.ts";

// The only refs that a run has in the user's repository: a branch that it handed over, or a recovery ref.

const UserBranch = z.object({
  name: z.string(),
  commit: z.string(),
  /** The run's tip that it stands for, and the user's commit that it is based on. 0.1.0's branches have neither. */
  tip: z.string().optional(),
  onto: z.string().optional(),
});
export type UserBranch = z.infer<typeof UserBranch>;

function recordOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "branch.json");
}

export function readUserBranch(workspace: LocalWorkspace): Promise<UserBranch | undefined> {
  return readRecord(recordOf(workspace), UserBranch);
}

export function recordUserBranch(workspace: LocalWorkspace, branch: UserBranch): Promise<void> {
  return writeRecord(recordOf(workspace), branch);
}

export async function setUserRef({ git, commonDir }: UserGit, ref: string, to: string): Promise<void> {
  await unlockRef(commonDir, ref);
  await git.run(["update-ref", ref, to]);
}

export function tipOfUserBranch({ git }: UserGit, name: string): Promise<string | undefined> {
  return resolveRevision(git, `refs/heads/${name}`);
}

/** It stays if the user has it checked out, or has commits on it that their HEAD lacks. */
export async function deleteUserBranch(user: UserGit, { name, commit }: UserBranch): Promise<void> {
  const tip = await tipOfUserBranch(user, name);
  if (!tip || (tip !== commit && !(await isAncestor(user.git, tip, "HEAD")))) return;
  await unlockRef(user.commonDir, `refs/heads/${name}`);
  const args = ["branch", "--delete", "--force", "--", name];
  const exit = await user.git.attempt(args);
  if (exit.code !== 0 && !/checked out|used by worktree/.test(exit.stderr))
    throw user.git.failure(args, exit);
}

/** Deletes all below `refs/team-relay/<tag>`. */
export async function deleteRecoveryRefs(
  { paths }: LocalWorkspace,
  { git, commonDir }: UserGit,
): Promise<void> {
  const refs = await git.run(["for-each-ref", "--format=%(refname)", `refs/team-relay/${paths.tag}`]);
  for (const ref of refs.split("\n").filter(Boolean)) {
    await unlockRef(commonDir, ref);
    await git.run(["update-ref", "-d", ref]);
  }
}

/** Saves the user's files in their own repository, through their own filters, so that `git restore` gives them back. */
export async function saveRecoveryRef(workspace: LocalWorkspace): Promise<Pick<Workspace, "recoveryRef">> {
  const { git, user, head, base, paths } = workspace;
  if (!user) return {};
  const changed = await (head ? pathsBetween(git, head, base) : filesOf(git, base));
  const tree = await withScratchIndex({ git: user.git, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", head ?? "--empty"]);
    await readFromDisk(indexed, changed);
    return indexed.run(["write-tree", "--missing-ok"]);
  });
  const commit =
    head && (await treeOf(user.git, head)) === tree
      ? head
      : await commitTree(user.git, tree, head ? [head] : [], "Uncommitted work, as the team found it");
  const recoveryRef = `refs/team-relay/${paths.tag}/recovery`;
  await setUserRef(user, recoveryRef, commit);
  return { recoveryRef };
}

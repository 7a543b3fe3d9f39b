import { join } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import { commitBase, snapshotOf } from "./base-move.ts";
import { checkedOutTree } from "./committed-tree.ts";
import { commitsBetween, commitTree } from "./history.ts";
import { type LocalWorkspace, type Repositories, tipOf } from "./local-workspace.ts";
import { linkObjects } from "./objects.ts";
import { readUserBranch, tipOfUserBranch } from "./user-refs.ts";

/** What a run's branch begins with. */
export interface Start {
  readonly head: string | undefined;
  readonly base: string;
  readonly baseTakenAt: number | undefined;
  readonly tip: string;
}

/** An earlier run, whose change a new one goes on with. */
export interface Parent {
  readonly workspace: LocalWorkspace;
  readonly hasRepository: boolean;
}

/** Copies the parent's base and steps into a new repository, which then needs nothing of the parent's. */
export async function inherit(
  repositories: Repositories,
  { workspace, hasRepository }: Parent,
): Promise<Start> {
  const { head, base, baseTakenAt, paths } = workspace;
  if (!hasRepository) return fromUserBranch(repositories, workspace);
  const tip = await tipOf(workspace);
  await linkObjects(join(paths.repository, "objects"), join(repositories.paths.repository, "objects"));
  return { head, base, baseTakenAt, tip };
}

/** A run that has handed over a branch keeps no other copy of its change. */
async function fromUserBranch(repositories: Repositories, parent: LocalWorkspace): Promise<Start> {
  const { git, user } = repositories;
  const branch = await readUserBranch(parent);
  const { name = `${parent.branch}`, onto: head = parent.base } = branch ?? {};
  const end = user && (await tipOfUserBranch(user, name));
  if (!end) {
    const message = `The change of ${parent.runId} is gone: its repository was cleaned up, and there is no branch ${name}. Its last patch is ${parent.paths.patchFile}`;
    throw new RelayError("NOT_FOUND", message);
  }
  const snapshot = await snapshotOf(repositories);
  const base = await commitBase(repositories, head, await checkedOutTree(repositories, user, head, snapshot));
  let tip = base;
  for (const { commit, message } of await commitsBetween(user.git, head, branch?.commit ?? end))
    tip = await commitTree(git, await checkedOutTree(repositories, user, commit, tip), [tip], message);
  return { head, base, baseTakenAt: parent.baseTakenAt, tip };
}

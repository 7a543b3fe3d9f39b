// A candidate is one worktree's try at the whole task. It waits as a commit beside the branch until one is adopted.
import { unlockRef } from "../git/history.ts";
import { type LocalWorkspace, setRef } from "../local-workspace.ts";
import type { Worktree } from "./worktree.ts";

const REFS = "refs/candidates/";

/** The commits that were handed in, by worktree and in that order. */
export async function candidatesOf({ git }: LocalWorkspace): Promise<Map<number, string>> {
  const listing = await git.run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", REFS]);
  const pairs = [...listing.matchAll(/^(\d+) (\w+)$/gm)].map(
    ([, number, commit = ""]) => [Number(number), commit] as const,
  );
  return new Map(pairs.sort(([a], [b]) => a - b));
}

/** With no commit, the worktree has no candidate. */
export async function setCandidate(
  workspace: LocalWorkspace,
  worktree: Worktree["name"],
  commit: string | undefined,
): Promise<void> {
  const ref = `${REFS}${worktree}`;
  if (commit) return setRef(workspace, ref, commit);
  await unlockRef(workspace.paths.repository, ref);
  await workspace.git.run(["update-ref", "-d", ref]);
}

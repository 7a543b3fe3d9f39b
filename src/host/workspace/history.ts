import { type Git, splitFields } from "./git.ts";

export async function resolveRevision(git: Git, revision: string): Promise<string | undefined> {
  const { code, stdout } = await git.attempt(["rev-parse", "--quiet", "--verify", revision]);
  return code === 0 ? stdout.toString().trim() : undefined;
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.run(["rev-parse", "--verify", `${commit}^{tree}`]);
}

export function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return git.holds(["merge-base", "--is-ancestor", ancestor, descendant]);
}

export function commitTree(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  return git.run(args, `${message.replaceAll("\0", "").trim()}\n`);
}

/** A rename counts as both of its paths. */
export function pathsBetween(git: Git, from: string, to: string, filter?: string): Promise<string[]> {
  const only = filter ? [`--diff-filter=${filter}`] : [];
  return git.list(["diff-tree", "-r", "-z", "--name-only", ...only, "--end-of-options", from, to, "--"]);
}

export interface MergedTree {
  /** Holds conflict markers where there are conflicts. Of a binary file it keeps our side. */
  readonly tree: string;
  readonly conflicts: string[];
}

/** Merges in the object store alone, so that there is never a merge in progress to back out. */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<MergedTree> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const exit = await git.attempt(args);
  const [tree, ...conflicts] = splitFields(exit.stdout.toString());
  if (exit.code > 1 || !tree) throw git.failure(args, exit);
  return { tree, conflicts };
}

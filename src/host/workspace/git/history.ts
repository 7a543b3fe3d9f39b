import { join } from "node:path";
import { removeAll } from "../../files.ts";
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

/** The commits that `to` has and `from` lacks, oldest first. */
export async function commitsBetween(
  git: Git,
  from: string,
  to: string,
): Promise<{ commit: string; message: string }[]> {
  const log = ["log", "-z", "--reverse", "--no-show-signature", "--format=%H %B", `${from}..${to}`, "--"];
  return (await git.list(log)).map((entry) => ({
    commit: entry.slice(0, entry.indexOf(" ")),
    message: entry.slice(entry.indexOf(" ")),
  }));
}

/** A rename counts as both of its paths. */
export function pathsBetween(git: Git, from: string, to: string, filter?: string): Promise<string[]> {
  const only = filter ? [`--diff-filter=${filter}`] : [];
  return git.list(["diff-tree", "-r", "-z", "--name-only", ...only, "--end-of-options", from, to, "--"]);
}

/** The two sides of a changed file. A side on which the file does not exist is undefined. */
export interface BlobChange {
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** By path. A rename is a deletion and an addition. */
export async function blobsBetween(git: Git, from: string, to: string): Promise<Map<string, BlobChange>> {
  const fields = await git.list(["diff-tree", "-r", "-z", "--raw", "--end-of-options", from, to, "--"]);
  const changes = new Map<string, BlobChange>();
  for (let at = 0; at < fields.length; at += 2) {
    const ids = fields[at]?.split(" ").slice(2, 4) ?? [];
    const [before, after] = ids.map((id) => (/^0+$/.test(id) ? undefined : id));
    changes.set(fields[at + 1] ?? "", { before, after });
  }
  return changes;
}

/** Only for a ref of this run: nobody else writes those, so a lock on one was left by a crash. */
export function unlockRef(commonDir: string, ref: string): Promise<void> {
  return removeAll(join(commonDir, `${ref}.lock`));
}

export interface MergedTree {
  /** Holds conflict markers where there are conflicts. Of a binary file it keeps our side. */
  readonly tree: string;
  readonly conflicts: string[];
}

/** A file that is in the way of the other side's folder is moved aside, as `<path>~<side>`. This gives the path. */
export function conflictPath(name: string): string {
  return name.replace(/~(project-now|team-change|[0-9a-f]{40,})$/, "");
}

/** Merges in the object store alone, so that there is never a merge in progress to back out. */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<MergedTree> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const exit = await git.attempt(args);
  const [tree, ...conflicts] = splitFields(exit.stdout);
  if (exit.code > 1 || !tree) throw git.failure(args, exit);
  return { tree, conflicts };
}

/** Merges two trees from a base that need not be in their history. Each may also be a commit. */
export async function mergeTrees(
  git: Git,
  { base, ours, theirs }: { base: string; ours: string; theirs: string },
): Promise<MergedTree> {
  const root = await commitTree(git, `${base}^{tree}`, [], "Base");
  const side = (tree: string): Promise<string> => commitTree(git, `${tree}^{tree}`, [root], "Side");
  return mergeCommits(git, await side(ours), await side(theirs));
}

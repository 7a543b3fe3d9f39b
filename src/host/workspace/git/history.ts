import { join } from "node:path";
import { removeAll } from "../../files.ts";
import { type Git, splitFields } from "./git.ts";
import { answerTo, knownAnswer, noteAnswer, type Question } from "./known-answers.ts";

export async function resolveRevision(git: Git, revision: string): Promise<string | undefined> {
  const { code, stdout } = await git.attempt(["rev-parse", "--quiet", "--verify", revision]);
  return code === 0 ? stdout.toString().trim() : undefined;
}

function whichTree(commit: string): Question {
  return { revisions: [commit], args: ["rev-parse", "--verify", `${commit}^{tree}`] };
}

export async function treeOf(git: Git, commit: string): Promise<string> {
  return (await answerTo(git, whichTree(commit))).toString().trim();
}

/** The commit's tree if that is known, so that a question about either of them gets the same remembered answer. */
function preferTree(commit: string): string {
  return knownAnswer(whichTree(commit))?.toString().trim() ?? commit;
}

/** Writes it, since a commit may come to name it. */
export function emptyTree(git: Git): Promise<string> {
  return git.run(["mktree"], "");
}

export function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return git.holds(["merge-base", "--is-ancestor", ancestor, descendant]);
}

export async function commitTree(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const commit = await git.run(args, `${message.replaceAll("\0", "").trim()}\n`);
  noteAnswer({ ...whichTree(commit), revisions: [tree] }, Buffer.from(tree));
  return commit;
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

/** A file that differs between two trees. On a side that lacks it, its mode and id are all zeros. */
export interface FileDifference {
  readonly path: string;
  /** `A`, `D`, `M` or `T`, as git has them. */
  readonly status: string;
  readonly before: string;
  readonly id: string;
  readonly mode: string;
}

/** A rename is a deletion and an addition. */
export async function filesBetween(git: Git, from: string, to: string): Promise<FileDifference[]> {
  const revisions = [preferTree(from), preferTree(to)];
  if (revisions[0] === revisions[1]) return [];
  const options = ["-r", "-z", "--raw", "--ignore-submodules=none", "--end-of-options"];
  const args = ["diff-tree", ...options, ...revisions, "--"];
  const fields = splitFields(await answerTo(git, { revisions, args }));
  return fields.flatMap((field, at) => {
    if (at % 2 === 1) return [];
    const [, mode = "", before = "", id = "", status = ""] = field.split(" ");
    return { path: fields[at + 1] ?? "", status, before, id, mode };
  });
}

/** As with git's `--diff-filter`, a capital letter keeps only that status, and a small one leaves it out. */
export async function pathsBetween(
  git: Git,
  from: string,
  to: string,
  filter?: "A" | "D" | "M" | "a" | "d",
): Promise<string[]> {
  const isKept = (status: string): boolean =>
    !filter || (filter === filter.toUpperCase() ? status === filter : status !== filter.toUpperCase());
  return (await filesBetween(git, from, to)).flatMap(({ path, status }) => (isKept(status) ? path : []));
}

/** The two sides of a changed file. A side on which the file does not exist is undefined. */
export interface BlobChange {
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** By path. A rename is a deletion and an addition. */
export async function blobsBetween(git: Git, from: string, to: string): Promise<Map<string, BlobChange>> {
  const blobOf = (id: string): string | undefined => (/^0+$/.test(id) ? undefined : id);
  const files = await filesBetween(git, from, to);
  return new Map(files.map(({ path, before, id }) => [path, { before: blobOf(before), after: blobOf(id) }]));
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

/** What the relay's merges call a side. */
const SIDE = "([0-9a-f]{40,}|project-now|team-change)";

/** A conflict marker that one of the relay's merges wrote, as a pattern that both git and JavaScript read. */
export const OWN_MARKER = `^(<{7,}|>{7,}) ${SIDE}([^0-9A-Za-z]|$)`;

/** A file that is in the way of the other side's folder is moved aside, as `<path>~<side>`. This gives the path. */
export function conflictPath(name: string): string {
  return name.replace(new RegExp(`~${SIDE}$`), "");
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
  // With one side unchanged, or both alike, there is nothing to merge.
  if (base === theirs || ours === theirs) return { tree: await treeOf(git, ours), conflicts: [] };
  if (base === ours) return { tree: await treeOf(git, theirs), conflicts: [] };
  const root = await commitTree(git, `${base}^{tree}`, [], "Base");
  const side = (tree: string): Promise<string> => commitTree(git, `${tree}^{tree}`, [root], "Side");
  return mergeCommits(git, await side(ours), await side(theirs));
}

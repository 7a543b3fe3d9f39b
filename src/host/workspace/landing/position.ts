import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { oneLine } from "../../../contract/text.ts";
import { entryAt, ifPresent } from "../../files.ts";
import { isAncestor } from "../git/history.ts";
import type { UserGit } from "../source.ts";

/** Where a checkout is in its repository. A linked worktree has a position of its own. */
export const Position = z.object({
  /** The full ref. In a rebase or a bisection, the branch to which git will return. Missing if there is none. */
  branch: z.string().optional(),
  /** Missing before the first commit. */
  commit: z.string().optional(),
  /** What git is in the middle of, as in "a rebase". Aborting it discards uncommitted edits. */
  operation: z.string().optional(),
});
export type Position = z.infer<typeof Position>;

/** The files that `git status` reads to tell the same. The first that exists counts. */
const operationByFile = {
  "rebase-apply/applying": "`git am`",
  "rebase-apply": "a rebase",
  "rebase-merge": "a rebase",
  MERGE_HEAD: "a merge",
  sequencer: "a cherry-pick or a revert",
  BISECT_LOG: "a bisection",
};

const returnsTo = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

/** Empty outside git. */
export async function readPosition(user: UserGit | undefined): Promise<Position> {
  if (!user) return {};
  const [head, objects] = await Promise.all([
    user.git.attempt(["symbolic-ref", "--quiet", "HEAD"]),
    // These are refs, which need not be files.
    user.git.run(["cat-file", "--batch-check=%(objectname)"], "HEAD\nCHERRY_PICK_HEAD\nREVERT_HEAD\n"),
  ]);
  const [commit, picked, reverted] = objects.split("\n").map((line) => /^[0-9a-f]+$/.exec(line)?.[0]);
  const branch = head.code === 0 ? head.stdout.toString().trimEnd() : await branchToReturnTo(user);
  for (const [file, operation] of Object.entries(operationByFile))
    if (await entryAt(join(user.gitDir, file))) return { branch, commit, operation };
  return { branch, commit, operation: (picked && "a cherry-pick") || (reverted && "a revert") };
}

async function branchToReturnTo({ gitDir }: UserGit): Promise<string | undefined> {
  for (const file of returnsTo) {
    const name = (await ifPresent(readFile(join(gitDir, file), "utf8")))?.trimEnd();
    if (name && !/^(detached HEAD|[0-9a-f]{40,})$/.test(name))
      return name.startsWith("refs/") ? name : `refs/heads/${name}`;
  }
  return undefined;
}

/** A sentence if git is in the middle of something, unless that is the very step in which it was at `start`. */
export function describeOperation(start: Position, now: Position): string | undefined {
  const isSameStep = now.operation === start.operation && now.commit === start.commit;
  return now.operation && !isSameStep ? `Your repository is in the middle of ${now.operation}.` : undefined;
}

/** A sentence that says why a change that was made for `start` does not belong in the checkout now. Undefined if it does. */
export async function describeDeparture(
  user: UserGit | undefined,
  start: Position,
  now: Position,
): Promise<string | undefined> {
  const isOnSameLine = now.branch === start.branch && (now.branch || (await descends(user, start, now)));
  const departure = `You are on ${placeOf(now)}, and the change was made for ${placeOf(start)}.`;
  return describeOperation(start, now) ?? (isOnSameLine ? undefined : departure);
}

async function descends(user: UserGit | undefined, start: Position, now: Position): Promise<boolean> {
  if (!user || start.commit === now.commit) return true;
  return Boolean(start.commit && now.commit && (await isAncestor(user.git, start.commit, now.commit)));
}

function placeOf({ branch, commit = "" }: Position): string {
  return branch
    ? `the branch ${oneLine(branch.replace(/^refs\/heads\//, ""), 200)}`
    : `a detached HEAD at ${commit.slice(0, 7)}`;
}

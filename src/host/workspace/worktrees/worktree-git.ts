import { randomUUID } from "node:crypto";
import { cp, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { entryAt, foldersAbove, ifPresent, namesIn, removeAll } from "../../files.ts";
import { kindOf } from "../file-kind.ts";
import { splitFields } from "../git/git.ts";
import { copyIndex, withScratchIndex } from "../git/snapshot.ts";
import type { Repositories } from "../local-workspace.ts";
import { userBranchFile, worktreeTemplate } from "../run-repository.ts";
import type { Worktree } from "./worktree.ts";

/** What a command that was cut short, or a merge that a worker began, leaves behind. */
const unfinished =
  /\.lock$|^(MERGE_(HEAD|MSG|MODE)|CHERRY_PICK_HEAD|REVERT_HEAD|rebase-(merge|apply)|sequencer)$/;

/**
 * Puts a worktree's own `.git` on a commit. It is there for workers and the project's tools, which may do to it
 * what they like. So the host never runs git on it: its config and hooks could make git run anything.
 */
export async function showCommit(
  repositories: Repositories,
  { folder, index }: { folder: string; index: string },
  commit: string,
): Promise<void> {
  const gitDir = join(folder, ".git");
  // HEAD is written last, so a folder without one is half made.
  if (!(await entryAt(gitDir))?.isDirectory() || !(await entryAt(join(gitDir, "HEAD")))) {
    await removeAll(gitDir);
    await cp(worktreeTemplate(repositories), gitDir, { recursive: true });
  }
  for (const name of await namesIn(gitDir)) if (unfinished.test(name)) await removeAll(join(gitDir, name));

  // A rename replaces a link, where a write would follow it.
  const draft = join(gitDir, `${randomUUID()}.lock`);
  await copyIndex(index, draft);
  await rename(draft, join(gitDir, "index"));
  await removeAll(join(gitDir, "logs"));

  // The branch has the name of the user's, so a worker that checks that out stays where it is.
  const branch = await ifPresent(readFile(userBranchFile(repositories), "utf8"));
  await writeFile(draft, `${commit}\n`);
  if (branch) {
    await makeRoomFor(gitDir, branch);
    await rename(draft, join(gitDir, branch));
    await writeFile(draft, `ref: ${branch}\n`);
  }
  await rename(draft, join(gitDir, "HEAD"));
}

/** Whatever a worker left on the way to the ref goes, links above all. */
async function makeRoomFor(gitDir: string, ref: string): Promise<void> {
  for (const folder of foldersAbove(ref).map((path) => join(gitDir, path))) {
    if ((await entryAt(folder))?.isDirectory()) continue;
    await removeAll(folder);
    await mkdir(folder);
  }
  await removeAll(join(gitDir, ref));
  await removeAll(join(gitDir, `${ref}.lock`));
}

/** Where the worker has moved HEAD since `showCommit`, in order, by its reflog. */
export async function commitsVisited(folder: string): Promise<string[]> {
  const reflog = await ownFile(folder, "logs/HEAD");
  return (
    (reflog ? await readFile(reflog, "latin1") : "").match(/(?<=^[0-9a-f]+ )[0-9a-f]{40,64}(?= )/gm) ?? []
  );
}

/** The files that the worker's index adds to the step's start, read from a copy by the host's git. None if it is broken. */
export async function stagedAdditions({ workspace, git, folder, state }: Worktree): Promise<string[]> {
  const seed = await ownFile(folder, "index");
  if (!seed) return [];
  const options = ["--cached", "-z", "--name-only", "--no-renames", "--diff-filter=AU"];
  return withScratchIndex({ git, scratch: workspace.paths.scratch, seed }, async (indexed) =>
    splitFields((await indexed.attempt(["diff-index", ...options, state.start, "--"])).stdout),
  );
}

/** A file of the worktree's `.git`, unless it is missing or a link leads to it. */
export async function ownFile(folder: string, name: string): Promise<string | undefined> {
  return (await kindOf(folder, `.git/${name}`)) === "file" ? join(folder, ".git", name) : undefined;
}

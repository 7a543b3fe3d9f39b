import { randomUUID } from "node:crypto";
import { cp, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { entryAt, namesIn, removeAll } from "./files.ts";
import type { Repositories } from "./local-workspace.ts";
import { worktreeTemplate } from "./run-repository.ts";
import { copyIndex } from "./snapshot.ts";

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
  await writeFile(draft, `${commit}\n`);
  await rename(draft, join(gitDir, "HEAD"));
}

import { basename, join } from "node:path";
import { entryAt, removeAll, writeRecord } from "../files.ts";
import { recordUserBranch, tipOfUserBranch } from "./commits/user-refs.ts";
import { resolveRevision } from "./git/history.ts";
import { readPosition } from "./landing/position.ts";
import { writeTakeCommand } from "./landing/take-command.ts";
import {
  branchRef,
  type HostEnvironment,
  type LocalWorkspace,
  localWorkspace,
  setHead,
  setRef,
} from "./local-workspace.ts";
import type { WorkspaceRecord } from "./record.ts";
import { copyIfPresent, createRunRepository, inheritSettings, writeTemplate } from "./run-repository.ts";
import { findSource, type UserGit } from "./source.ts";
import { inWorktree, isIntact, worktreeNumbers } from "./worktrees/worktree.ts";
import { showCommit } from "./worktrees/worktree-git.ts";

/** 0.1.0 stored files as the user's git does, so its runs go on converting them in the same way. */
const conversions = /^(core\.(autocrlf|eol)|filter\..+)$/;

/**
 * Moves a run of 0.1.0 out of the user's repository and into one of its own. No file of a worktree changes, so a
 * worker may be at work in it. The record is written last, and until then all of this can be done again.
 */
export async function migrate(host: HostEnvironment, old: WorkspaceRecord): Promise<WorkspaceRecord> {
  const workspace = localWorkspace(host, old);
  const { user, paths, base } = workspace;
  const record = { ...old, needsMigration: undefined };
  if (user) {
    const isThere =
      (await entryAt(workspace.project)) && (await resolveRevision(user.git, `${base}^{commit}`));
    if (old.discarded || !isThere) return { ...record, discarded: true };
    record.source = {
      ...old.source,
      diskSettings: (await findSource(workspace.project, host.env)).diskSettings,
    };
    record.head = await commitBelow(user, base);
    // It did not note the branch, so the one that the user is on now must do.
    record.position = { ...(await readPosition(user)), operation: undefined };
    await moveOut(localWorkspace(host, record), user);
  }
  await writeRecord(paths.record, record);
  return record;
}

/** The user's last commit at the start is the base, unless the run made that one for their uncommitted work. */
async function commitBelow({ git }: UserGit, base: string): Promise<string | undefined> {
  const subject = await git.run(["log", "-1", "--no-show-signature", "--format=%s", base, "--"]);
  return subject === "Uncommitted work, as the team found it" ? resolveRevision(git, `${base}^`) : base;
}

async function moveOut(workspace: LocalWorkspace, user: UserGit): Promise<void> {
  const { paths, branch } = workspace;
  const tip = branch && (await tipOfUserBranch(user, branch));
  await createRunRepository(workspace);
  await inheritSettings(workspace, user, conversions);
  await copyIfPresent(user.commonDir, paths.repository, "info/attributes");
  await writeTemplate(workspace);
  await workspace.projectGit.run(["read-tree", workspace.base]);
  if (!branch) return;

  await setHead(workspace, branchRef(workspace));
  await writeTakeCommand(workspace);
  if (tip) {
    await setRef(workspace, branchRef(workspace), tip);
    // A report may name the old branch, so it stays until the change is delivered or dropped.
    await recordUserBranch(workspace, { name: branch, commit: tip });
  }
  for (const number of await worktreeNumbers(workspace)) {
    await inWorktree(workspace, number, async (worktree) => {
      if (await isIntact(worktree)) {
        await worktree.git.run(["read-tree", worktree.state.start]);
        await showCommit(workspace, worktree, worktree.state.start);
      }
      await removeAll(join(user.commonDir, "worktrees", basename(worktree.folder)));
    });
  }
}

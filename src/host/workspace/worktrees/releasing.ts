import { releasePackages } from "./installing.ts";
import { spareCheckout } from "./spare-checkouts.ts";
import { deleteWorktree, isIntact, type Worktree } from "./worktree.ts";

/** Gives a worktree up once its work is saved and nothing runs in it. The cache gets what another one can use. */
export async function releaseWorktree(worktree: Worktree): Promise<void> {
  if (await isIntact(worktree)) {
    // First, so that a crash leaves no worktree that lacks its packages and counts as set up.
    await worktree.save({ stage: "absent" });
    await releasePackages(worktree);
    await spareCheckout(worktree);
  }
  await deleteWorktree(worktree);
}

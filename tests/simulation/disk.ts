import { noEvidence } from "./acceptance.ts";
import { type Checkout, newCheckout } from "./checkout.ts";
import { PROJECT_CHECK } from "./commands.ts";
import { treeOf } from "./files.ts";
import type { Repository } from "./repository.ts";
import type { Scenario } from "./scenario.ts";

/** All that outlives the processes, beside the hub's database. It is plain JSON. */
export const newDisk = (scenario: Scenario) => ({
  now: Date.UTC(2026, 0, 1),
  lastId: 0,
  sessions: {},
  checkout: newCheckout(scenario),
  repositories: {} as Record<string, Repository>,
  evidence: {} as Record<string, ReturnType<typeof noEvidence>>,
  /** What the hub has acknowledged to users and peers, and so owes them. */
  owed: { runs: [], messages: [], tasks: [] as { taskId: string; text: string }[], members: [] },
});

export type Disk = ReturnType<typeof newDisk>;

/**
 * The simulation of 0.1.0 began with an empty project, and noted no verdicts. So a tree on which its checks passed
 * counts as reviewed.
 */
export function upgradeDisk(disk): Disk {
  if (disk.checkout) return disk;
  const checkout: Checkout = { files: {}, ignored: {}, branch: "main" };
  const upgraded = { ...disk, checkout, repositories: {}, evidence: {} };
  for (const [runId, { files, lanes, merges, passed, landed }] of Object.entries(disk.repositories)) {
    const worktrees = Object.entries(lanes).map(([directory, edits]) => [directory, { files, edits }]);
    upgraded.repositories[runId] = {
      base: {},
      files,
      startedOn: checkout.branch,
      worktrees: Object.fromEntries(worktrees),
      answers: merges,
      ...(landed && { delivery: "applied", applied: { tree: treeOf(landed), before: {}, after: landed } }),
    };
    Object.assign(checkout.files, landed);
    upgraded.evidence[runId] = {
      ...noEvidence(),
      checked: passed.map((tree) => `${PROJECT_CHECK} ${tree}`),
      passes: passed.map((tree) => ({ role: "reviewer", change: Object.fromEntries(JSON.parse(tree)) })),
    };
  }
  return upgraded;
}

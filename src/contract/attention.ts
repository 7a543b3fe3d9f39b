import type { Action, Intervention } from "./interventions.ts";
import type { AttentionItem } from "./status.ts";

/** What each action settles for the run as a whole, in the order in which the run's chart tries them. */
const settledBy: Partial<Record<Action, AttentionItem["kind"][]>> = {
  approve: ["command_approval", "plan_approval", "approval", "tests_changed"],
  waive: ["command_approval", "already_failing", "tests_changed", "rounds_used"],
  unblock: ["plan_approval", "approval", "tests_changed", "already_failing"],
  extend: ["budget", "rounds_used"],
  retry: ["fault", "setup_failed", "already_failing", "tree_changed", "rounds_used"],
};

/** The item that an intervention would answer now. A pause or a cancel answers none, so neither is ever stale. */
export function itemAnsweredBy(
  { action, targetAlias }: Intervention,
  items: readonly AttentionItem[],
): AttentionItem | undefined {
  if (action === "pause" || action === "cancel") return undefined;
  const ofWorker = items.find((item) => item.targetAlias === targetAlias && targetAlias !== undefined);
  if (action === "retry" && targetAlias !== undefined) return ofWorker;
  const ofRun = settledBy[action]?.map((kind) => items.find((item) => item.kind === kind)).find(Boolean);
  return ofRun ?? ofWorker;
}

import { type Label, runLabel } from "../../contract/labels.ts";
import type { RunSummary } from "../../contract/overview.ts";
import { words } from "../format.ts";

/** A list says where a run's work went, and not only that it was accepted. */
export function summaryLabel(run: RunSummary): Label {
  const { tone, words: standing } = runLabel(run);
  if (!run.outcome) return { words: standing, tone };
  const isWaived = run.waived && runLabel({ ...run, waived: false }).tone === "good";
  const outcome = run.outcome === "on_branch" && run.hasPullRequest ? "pull request" : words(run.outcome);
  return { words: outcome + (isWaived ? ", waived" : ""), tone };
}

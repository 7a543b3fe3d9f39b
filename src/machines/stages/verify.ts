import { z } from "zod";
import type { FailedCheck } from "../../contract/briefs.ts";
import { missingTests, unprovenTests } from "../run/failures.ts";
import { mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { checksOnChange, verdictsOnChange } from "../run/judgements.ts";
import { describing } from "../run/preparation.ts";
import { beginRevision, type Run, resultOf } from "../run/run.ts";
import { stageKinds } from "./kinds.ts";
import { consentsTo } from "./review.ts";
import { type StageKind, successHolds } from "./stage-kind.ts";

/** The gate before the landing, which no workflow can leave out: is this the change that every judge has passed? */
export const verify: StageKind = {
  summary: "Makes sure that the change is the one that was checked and reviewed.",
  activity: "The reviewed tree is being compared with the checked one.",
  options: z.object({}),
  outcomes: { same: "next", changed: "next", refused: "back" },
  isLate: true,

  begin(run) {
    run.comparison = null;
  },

  rules: {
    ...describing,
    compareTrees: {
      isDue: (run) => run.change !== null && run.comparison === null && mayStart(run, "tree.compare"),
      apply(run, stage, out) {
        const tree = run.change?.tree ?? "";
        // In a workflow with no worker on the change, nobody can have touched it.
        if (!run.slots.some(({ worktree }) => worktree === 1)) run.comparison = { tree, changedFiles: [] };
        else startJob(run, out, "tree.compare", { workspace: workspaceOf(run), tree }, stage);
      },
    },
    tree: "blocker",
    tests: "blocker",
  },

  onResult: {
    "tree.compare"(run, stage, comparison) {
      const changedFiles = [...new Set([...comparison.changedFiles, ...(run.changedUnderReview ?? [])])];
      run.comparison = { ...comparison, changedFiles };
      resultOf(run, stage).tree = comparison.tree;
    },
  },

  outcome(run, stage) {
    if (!run.edited) return "same";
    if (run.comparison === null) return null;
    if (!isJudged(run)) return run.treeChanges.length === 0 ? "changed" : null;
    return testsForUser(run).length === 0 ? "same" : resultOf(run, stage).outcome;
  },

  leave(run, _, outcome) {
    if (outcome === "changed") {
      run.treeChanges.push(run.comparison?.changedFiles ?? []);
      if (run.comparison?.tree !== run.change?.tree) beginRevision(run);
    }
    run.comparison = null;
    run.changedUnderReview = undefined;
  },

  feedback: (run, stage) => ({
    failedChecks: testsForUser(run),
    userNote: resultOf(run, stage).text,
    testsRefused: resultOf(run, stage).outcome === "refused" || undefined,
  }),
};

export function treeKeepsChanging(run: Run): boolean {
  return run.comparison !== null && !isJudged(run) && run.treeChanges.length > 0;
}

export function testsAwaitUser(run: Run): boolean {
  const isOpen = run.comparison !== null && run.results[run.stage ?? ""]?.outcome === null;
  return isOpen && isJudged(run) && testsForUser(run).length > 0;
}

/** The removed tests that no reviewer has agreed to by name, and the fixes that only a changed test shows. */
export function testsForUser(run: Run): FailedCheck[] {
  const verdicts = verdictsOnChange(run);
  return checksOnChange(run).flatMap((check) => {
    const missing = missingTests(run, check).filter(
      (test) => !verdicts.some((each) => consentsTo(each, test)),
    );
    const unproven = unprovenTests(run, check);
    return missing.length + unproven.length > 0 ? { ...check, failures: [], missing, unproven } : [];
  });
}

/** Whether the files are still the judged ones, and all that the workflow's stages judge has been vouched for. */
function isJudged(run: Run): boolean {
  const judges = run.workflow.stages.map((stage) => {
    const kind = stageKinds[stage.kind];
    const holds = kind && successHolds(run, stage, kind);
    return { subjects: kind?.judges?.(stage) ?? [], holds };
  });
  const vouched = judges.flatMap(({ subjects, holds }) => (holds ? subjects : []));
  return (
    run.comparison?.tree === run.change?.tree &&
    judges.every(({ subjects }) => subjects.every((subject) => vouched.includes(subject)))
  );
}

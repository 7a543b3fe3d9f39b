import type { SignalOf } from "../../contract/signals.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import { finishJob, mayStart, startChecks, startJob, workspaceOf } from "./jobs.ts";
import { act, actOn, type Run, when } from "./run.ts";
import { assign, seatOf } from "./seats.ts";
import { newStep, noteOn } from "./steps.ts";

// A run is accepted only when the reviewer accepts the very tree on which every check passed or was waived.

export const guards = {
  checksAreDue: when((run) => run.inspection === null && mayStart(run, "checks.run")),
  checksPassed: when((run) => run.inspection !== null && failedChecks(run).length === 0),
  mayRework: when((run) => needsRework(run) && run.round < run.maxRounds),
  roundsAreUsed: when(roundsAreUsed),
  reviewIsDue: when((run) => run.review === null && seatOf(run, "reviewer").assignment === null),
  reviewerAccepted: when(reviewerAccepted),
  comparisonIsDue: when((run) => run.comparison === null && mayStart(run, "tree.compare")),
  treeIsTheCheckedOne: when((run) => run.comparison !== null && !treeChanged(run)),
  treeChangedOnce: when((run) => treeChanged(run) && run.treeChanges.length === 0),
  treeKeepsChanging: when(treeKeepsChanging),
  landingIsDue: when((run) => run.landing === null && mayStart(run, "workspace.land")),
  hasLanded: when((run) => run.landing !== null),
};

export const actions = {
  runChecks: act((run, out) => startChecks(run, out, "checks.run", run.settings.checks)),

  takeChecks: actOn("checks.run.done", (run, { key, result }) => {
    finishJob(run, key);
    if (run.steps.length > 0) run.inspection = result;
    else if (result.setupFailure) run.setupFailure = result.setupFailure;
    else run.baseline = { checks: result.checks, inProject: null };
    if (result.adopted) run.settings.checks = [...new Set([...run.settings.checks, ...result.adopted])];
  }),

  sendBackWithFindings: act((run) => {
    run.round += 1;
    const { task, round, maxRounds } = run;
    const findings = run.review?.findings ?? [];
    const steps = run.steps.map(noteOn);
    const title = `Rework, round ${round}`;
    run.steps.push({
      ...newStep({ id: `rework-${round}`, title, instructions: "", dependsOn: [], files: [] }),
      rework: {
        kind: "rework",
        task,
        steps,
        round,
        maxRounds,
        failedChecks: failedChecks(run),
        findings,
        envFiles: run.settings.envFiles,
      },
    });
    if (findings.length > 0) run.earlierFindings = findings;
    run.treeChanges = [];
    forgetInspection(run);
  }),

  assignReviewer: act((run) => {
    if (!run.inspection) return;
    const { task, waived, earlierFindings } = run;
    const { changes, checks } = run.inspection;
    const steps = run.steps.map(noteOn);
    const plan = steps.some(({ instructions }) => instructions === run.plan?.note)
      ? ""
      : (run.plan?.note ?? "");
    const changedSinceLastReview = run.treeChanges.at(-1) ?? [];
    assign(seatOf(run, "reviewer"), {
      id: `review-${run.serial}`,
      brief: {
        kind: "review",
        task,
        plan,
        steps,
        changes,
        checks,
        waived,
        earlierFindings,
        changedSinceLastReview,
      },
    });
  }),

  compareTrees: act((run, out) =>
    startJob(run, out, "tree.compare", { workspace: workspaceOf(run), tree: run.inspection?.tree ?? "" }),
  ),

  takeComparison: actOn("tree.compare.done", (run, { key, result }) => {
    finishJob(run, key);
    run.comparison = result;
  }),

  checkAndReviewAgain: act((run) => {
    run.treeChanges.push(run.comparison?.changedFiles ?? []);
    forgetInspection(run);
  }),

  land: act((run, out) =>
    startJob(run, out, "workspace.land", { workspace: workspaceOf(run), mode: run.settings.land }),
  ),

  takeLanding: actOn("workspace.land.done", (run, { key, result }) => {
    finishJob(run, key);
    if (result.status !== "moved" && result.status !== "conflict") run.landing = result;
  }),
};

export function takeVerdict(run: Run, verdict: SignalOf<"verdict">): void {
  if (run.inspection) run.review = { ...verdict, tree: run.inspection.tree };
}

export function failedChecks(run: Run): CommandResult[] {
  return (run.inspection?.checks ?? []).filter(
    ({ status, command }) => status !== "passed" && !run.waived.includes(command),
  );
}

export function reviewerAccepted(run: Run): boolean {
  return run.review?.verdict === "final-acceptance-pass";
}

export function roundsAreUsed(run: Run): boolean {
  return needsRework(run) && run.round >= run.maxRounds;
}

export function treeKeepsChanging(run: Run): boolean {
  return treeChanged(run) && run.treeChanges.length > 0;
}

function needsRework(run: Run): boolean {
  return failedChecks(run).length > 0 || run.review?.verdict === "changes-requested";
}

function treeChanged({ comparison, review }: Run): boolean {
  return comparison !== null && comparison.tree !== review?.tree;
}

function forgetInspection(run: Run): void {
  run.inspection = null;
  run.review = null;
  run.comparison = null;
}

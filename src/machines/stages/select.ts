import { z } from "zod";
import type { Brief } from "../../contract/briefs.ts";
import { listed } from "../../contract/text.ts";
import type { CandidateReport } from "../../contract/trials.ts";
import type { Stage } from "../../contract/workflows.ts";
import { checkCommandsOf } from "../run/baseline.ts";
import { blockingTests, figuresOf, objectionsTo, openCandidates } from "../run/candidates.ts";
import { failedChecks } from "../run/failures.ts";
import { checkTerms, mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { type Run, resultOf } from "../run/run.ts";
import { assign, awaitsHandIn, slotAt } from "../run/slots.ts";
import { briefOption, commonBrief, roleOption, type StageKind } from "./stage-kind.ts";

const options = z.object({ role: roleOption.default("judge"), brief: briefOption });
type Options = z.infer<typeof options>;

export const select: StageKind<Options> = {
  summary: "Checks the candidates, and picks one.",
  activity: "The candidates are being compared.",
  options,
  outcomes: { selected: "next", failed: "back" },
  changesFiles: true,
  needsCandidates: true,
  roles: ({ role }) => [{ role, handIn: "choice" }],

  begin(run, stage) {
    // Rework has only one result, and so nothing to choose from.
    if (openCandidates(run).length === 0) resultOf(run, stage).outcome = "selected";
  },

  rules: {
    checkCandidates: {
      isDue: (run) => !run.selection && mayStart(run, "candidates.check"),
      apply(run, stage, out) {
        const lanes = openCandidates(run).flatMap(({ worktree }) => worktree ?? []);
        const input = {
          workspace: workspaceOf(run),
          lanes,
          checks: checkCommandsOf(run),
          ...checkTerms(run),
        };
        startJob(run, out, "candidates.check", input, stage);
      },
    },
    askJudge: {
      isDue: (run) => run.selection?.winner === null && !awaitsHandIn(run, "choice"),
      apply(run, stage) {
        const slot = slotAt(run, { role: stage.role, handIn: "choice", worktree: null });
        assign(slot, { id: `select-${run.revision}`, brief: briefFor(run, stage) });
      },
    },
    adoptWinner: {
      isDue: (run) => Boolean(run.selection?.winner) && mayStart(run, "candidate.adopt"),
      apply: (run, stage, out) =>
        startJob(
          run,
          out,
          "candidate.adopt",
          { workspace: workspaceOf(run), lane: run.selection?.winner ?? 1 },
          stage,
        ),
    },
  },

  onHandIn(run, _, handIn, slot, assignment) {
    if (handIn.kind !== "choice") return;
    const finalists = finalistsOf(run);
    const labels = finalists.map(({ lane }) => labelOf(run, lane));
    const chosen = finalists[labels.indexOf(handIn.choice)];
    if (chosen) decide(run, chosen, `The judge chose it: ${handIn.note}`);
    else if (assignment.followUp)
      decide(run, finalists[0], "The judge named no candidate, and it has the best evidence.");
    else
      assign(slot, {
        ...assignment,
        followUp: { kind: "reminder", reason: `"choice" must be one of ${listed(labels)}.` },
      });
  },

  amend(run) {
    run.amendmentIsOpen = true;
  },

  returnsForAmendment: (run) => run.amendmentIsOpen === true,

  onResult: {
    "candidates.check"(run, _, reports) {
      const objections = objectionsTo(run, reports);
      run.selection = { reports, winner: null, reason: "" };
      for (const { worktree, candidate } of openCandidates(run)) {
        const report = reports.find(({ lane }) => lane === worktree);
        Object.assign(candidate, {
          why: objections.get(worktree ?? 0),
          figures: report && figuresOf(report),
        });
      }
      const finalists = finalistsOf(run);
      if (finalists.length === 0)
        decide(run, nearest(run, reports), "None passed the checks, and it came nearest.");
      else if (reports.length - objections.size === 1) decide(run, finalists[0], "It was the only one left.");
      else if (finalists.length === 1) decide(run, finalists[0], "All that were left made the same change.");
    },
    "candidate.adopt"(run, stage) {
      const { tree = null, checks = [] } = winnerOf(run) ?? {};
      for (const { worktree, candidate } of openCandidates(run))
        candidate.state = worktree === run.selection?.winner ? "won" : "dropped";

      const outcome = run.amendmentIsOpen || failedChecks(run, checks).length > 0 ? "failed" : "selected";
      Object.assign(resultOf(run, stage), { outcome, tree, text: run.selection?.reason });
      // The other reports would only make every later snapshot larger.
      if (run.selection)
        run.selection.reports = run.selection.reports.filter((report) => report === winnerOf(run));
    },
  },

  feedback: (run) => ({ failedChecks: failedChecks(run, winnerOf(run)?.checks) }),
};

function decide({ selection }: Run, report: CandidateReport | undefined, reason: string): void {
  if (selection && report) Object.assign(selection, { winner: report.lane, reason });
}

function winnerOf({ selection }: Run): CandidateReport | undefined {
  return selection?.reports.find(({ lane }) => lane === selection.winner);
}

/** Those that nothing speaks against, one for each tree, and the best evidence first. */
function finalistsOf(run: Run): CandidateReport[] {
  const lanes = openCandidates(run).flatMap(({ worktree, candidate }) => (candidate.why ? [] : worktree));
  const reports = (run.selection?.reports ?? []).filter(({ lane }) => lanes.includes(lane));
  const score = ({ evidence, inOthersTests }: CandidateReport): number =>
    Math.min(1, evidence?.shown.length ?? 0) - inOthersTests.flatMap(({ failures }) => failures).length;
  return reports
    .filter((report) => reports.find(({ tree }) => tree === report.tree) === report)
    .sort((a, b) => score(b) - score(a));
}

/** One that does not build has one failure in place of many, so the tests that pass count first. */
function nearest(run: Run, reports: CandidateReport[]): CandidateReport | undefined {
  const runsTests = ({ checks }: CandidateReport): number =>
    Number(checks.some(({ tests }) => tests?.passed));
  const isEmpty = ({ lane }: CandidateReport): number =>
    Number(openCandidates(run).some(({ worktree, unchanged }) => worktree === lane && unchanged));
  return reports.toSorted(
    (a, b) =>
      isEmpty(a) - isEmpty(b) ||
      runsTests(b) - runsTests(a) ||
      blockingTests(run, a).length - blockingTests(run, b).length,
  )[0];
}

function labelOf(run: Run, lane: number): string {
  return openCandidates(run).find(({ worktree }) => worktree === lane)?.candidate.label ?? "";
}

/** The judge gets neither the models' names nor their notes, in which they might name themselves. */
function briefFor(run: Run, stage: Stage & Options): Brief {
  const finalists = finalistsOf(run).sort((a, b) => a.lane - b.lane);
  const candidates = finalists.map(({ lane, changes, checks, evidence, inOthersTests }) => ({
    label: labelOf(run, lane),
    changes,
    checks,
    evidence,
    inOthersTests: inOthersTests.map(({ lane: author, failures }) => ({
      label: labelOf(run, author),
      failures,
    })),
  }));
  return { kind: "select", ...commonBrief(run, stage), candidates };
}

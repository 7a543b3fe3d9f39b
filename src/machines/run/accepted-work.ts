import type { Note } from "../../contract/briefs.ts";
import type { CheckResult, Evidence } from "../../contract/checks.ts";
import type { PlanStep, RemovedTest, SignalOf } from "../../contract/signals.ts";
import type { CandidateReport, Reproduction } from "../../contract/trials.ts";
import type { Waiver } from "./failures.ts";
import type { Step } from "./steps.ts";

/** The work and all that was decided about it. A later landing takes this over from its parent. */
export interface AcceptedWork {
  amendments?: Note[];
  /** The tasks of the earlier runs whose work is a part of this one's change, oldest first. */
  carriedTasks?: string[];
  plan: { note: string; steps: PlanStep[]; approved: boolean; adopted: boolean } | null;
  steps: Step[];
  /** A worker or a command may have changed the files. */
  edited: boolean;
  /** Rises whenever the work may change, which voids every verdict. A clean merge with the user's edits leaves it. */
  revision: number;
  /** By the stage's name. */
  results: Record<string, StageResult>;
  /** Set after a merge with the user's edits, or a failed confirmation. The checks must then pass, in any workflow. */
  needsCheck?: boolean;

  /** The checks on the starting tree, and how the failing ones did in the user's own tree. */
  baseline: { checks: CheckResult[]; inProject: CheckResult[] | null } | null;
  /** The tests and checks that fail at the start and that the task is to fix, as somebody named them. */
  fixes: string[];
  waivers: Waiver[];
  /** The commands that the user would not allow, and that never run. */
  skipped: string[];
  /** The missing and unproven tests for which the work has gone back once. */
  testsSentBack: string[];
  removedTests: RemovedTest[];

  reproduction?: Tests;
  /** Set once the latest candidates have been checked. The winner goes by its worktree. */
  selection?: { reports: CandidateReport[]; winner: number | null; reason: string };
  escalations?: { role: string; model: string; round: number }[];
  /** The latest that a worker gave. */
  commitMessage?: string;
}

/** The tests that a tester has written for the fault. */
export interface Tests {
  /** No implementer can change these. */
  files: string[];
  result: Reproduction | null;
  /** Whether `result` is about the tester's latest work. */
  isCurrent: boolean;
  gaveUp: boolean;
  /** Why an implementer thinks that one is wrong, until the tester has answered. */
  dispute?: string;
}

export type Verdict = SignalOf<"verdict"> & { role: string };

/** What a stage has found since it last began. */
export interface StageResult {
  /** Null until it is decided. */
  outcome: string | null;
  /** The tree that it judged, and the revision of the work at that time. */
  tree: string | null;
  revision: number;
  /** What it hands in, for the briefs of later stages. */
  text: string;
  checks: CheckResult[] | null;
  evidence?: Evidence;
  verdicts: Verdict[];
}

export function acceptedWorkOf(run: AcceptedWork): AcceptedWork {
  const { plan, steps, edited, revision, results, baseline, fixes, waivers, skipped } = run;
  const { needsCheck, testsSentBack, removedTests, reproduction, selection, escalations } = run;
  return {
    amendments: run.amendments,
    carriedTasks: run.carriedTasks,
    plan,
    steps,
    edited,
    revision,
    results,
    needsCheck,
    baseline,
    fixes,
    waivers,
    skipped,
    testsSentBack,
    removedTests,
    reproduction,
    selection,
    escalations,
    commitMessage: run.commitMessage,
  };
}

import { z } from "zod";
import type { Brief } from "../../contract/briefs.ts";
import { namesTest } from "../../contract/checks.ts";
import type { Review as ReviewRecord } from "../../contract/dashboard.ts";
import { integer, list, word } from "../../contract/settings/values.ts";
import type { Stage } from "../../contract/workflows.ts";
import type { Verdict } from "../run/accepted-work.ts";
import { commitPromptFor, takeCommitMessage } from "../run/commit-message.ts";
import { failuresIn, isWaived, missingTests, reasonForRemoving } from "../run/failures.ts";
import { checksOnChange, evidenceOnChange } from "../run/judgements.ts";
import { describing } from "../run/preparation.ts";
import { type Run, resultOf } from "../run/run.ts";
import type { Slot } from "../run/slots.ts";
import { assign, findSlot, isHeldUp, memberOf, retire, slotAt } from "../run/slots.ts";
import { countedSteps, noteOn, plannedText } from "../run/steps.ts";
import { briefOption, commonBrief, isOnSameRevision, type StageKind } from "./stage-kind.ts";

const KEPT_REVIEWS = 50;

const options = z
  .object({
    roles: list(word())
      .refine(
        (roles) => roles.length > 0 && new Set(roles).size === roles.length,
        "must name one role or more, each once",
      )
      .prefault(["reviewer"])
      .describe("Each gives one verdict, all at once."),
    quorum: z
      .union([z.literal("all"), integer(1)], { error: "must be all, or a whole number of at least 1" })
      .default("all")
      .describe("How many of them must accept."),
    brief: briefOption,
  })
  .refine(({ roles, quorum }) => quorum === "all" || quorum <= roles.length, {
    path: ["quorum"],
    error: "cannot be more than the number of its roles",
  });
type Options = z.infer<typeof options>;
type Review = Stage & Options;

export const review: StageKind<Options> = {
  summary: "Gets one verdict from each of its roles.",
  activity: "The change is under review.",
  options,
  outcomes: { accepted: "next", rejected: "back" },
  isLate: true,
  needsChange: true,
  roles: ({ roles }) => roles.map((role) => ({ role, handIn: "verdict" })),
  judges: (stage) =>
    quorumOf(stage) === stage.roles.length
      ? stage.roles.map((role) => `the review by ${role}`)
      : [`the review by ${quorumOf(stage)} of ${stage.roles.toSorted().join(", ")}`],
  stillHolds: isOnSameRevision,

  rules: {
    ...describing,
    assignReviewers: {
      isDue: (run, stage) =>
        run.change !== null && awaited(run, stage).some((role) => !reviewerSlot(run, role)?.assignment),
      apply(run, stage) {
        resultOf(run, stage).tree = run.change?.tree ?? null;
        const id = `review-${run.serial}${isFirstReview(run, stage) ? "" : `-${stage.name}`}`;
        for (const role of awaited(run, stage))
          assign(slotAt(run, { role, handIn: "verdict", worktree: 1 }), {
            id,
            brief: briefFor(run, stage, role),
          });
      },
    },
  },

  onHandIn(run, stage, handIn, slot, assignment) {
    if (handIn.kind !== "verdict") return;
    const verdict = { ...handIn, role: slot.role };
    if (accepts(verdict)) takeCommitMessage(run, handIn);
    const tests = removedTests(run).filter((test) => !consentsTo(verdict, test));
    const wasAsked = assignment.followUp?.kind === "consent";
    if (accepts(verdict) && tests.length > 0 && !wasAsked) {
      assign(slot, { ...assignment, followUp: { kind: "consent", tests } });
      return;
    }
    const result = resultOf(run, stage);
    result.verdicts.push(verdict);
    run.reviews = [...(run.reviews ?? []), reviewOf(run, verdict)].slice(-KEPT_REVIEWS);
    result.text = result.verdicts.flatMap(describeVerdict).join("\n");
  },

  outcome(run, stage) {
    if (!run.edited) return "accepted";
    const hasQuorum = resultOf(run, stage).verdicts.filter(accepts).length >= quorumOf(stage);
    const open = awaited(run, stage).map((role) => memberOf(run, reviewerSlot(run, role)?.worker));
    // With a quorum, it still waits for each reviewer that can go on, so that the findings are complete.
    if (hasQuorum) return open.every(isHeldUp) ? "accepted" : null;
    return open.length === 0 ? "rejected" : null;
  },

  leave(run, stage, outcome, out) {
    for (const role of awaited(run, stage)) {
      const slot = reviewerSlot(run, role);
      const member = memberOf(run, slot?.worker);
      if (!slot?.assignment || !member) continue;
      retire(run, member, out);
      Object.assign(slot, { worker: null, assignment: null });
    }
    if (outcome !== "rejected") return;
    const asked = rejections(run, stage).map(({ role, findings }) => ({ role, findings }));
    run.findings = [
      ...run.findings.filter(({ role }) => !asked.some((each) => each.role === role)),
      ...asked,
    ];
  },

  feedback(run, stage) {
    const verdicts = rejections(run, stage);
    const merged = [...new Set(verdicts.flatMap(({ findings }) => findings))].map((finding) => {
      const roles = verdicts.filter(({ findings }) => findings.includes(finding)).map(({ role }) => role);
      return stage.roles.length > 1 ? `${roles.join(", ")}: ${finding}` : finding;
    });
    return { findings: merged };
  },
};

function accepts({ verdict }: Verdict): boolean {
  return verdict === "final-acceptance-pass";
}

export function reviewOf({ round }: Run, verdict: Verdict): ReviewRecord {
  const { role, note, findings } = verdict;
  return { round, role, accepts: accepts(verdict), note, findings };
}

export function consentsTo(verdict: Verdict, test: string): boolean {
  return accepts(verdict) && (verdict.removedTests ?? []).some((name) => namesTest(name, test));
}

function quorumOf({ quorum, roles }: Options): number {
  return quorum === "all" ? roles.length : quorum;
}

function awaited(run: Run, stage: Review): string[] {
  const { verdicts } = resultOf(run, stage);
  return stage.roles.filter((role) => !verdicts.some((verdict) => verdict.role === role));
}

function rejections(run: Run, stage: Review): Verdict[] {
  return resultOf(run, stage).verdicts.filter((verdict) => !accepts(verdict));
}

function reviewerSlot(run: Run, role: string): Slot | undefined {
  return findSlot(run.slots, { role, handIn: "verdict", worktree: 1 });
}

function isFirstReview({ workflow }: Run, stage: Review): boolean {
  return workflow.stages.find(({ kind }) => kind === stage.kind)?.name === stage.name;
}

function describeVerdict(verdict: Verdict): string[] {
  const said = [...new Set([verdict.note, ...verdict.findings])].filter(Boolean);
  const heading = `${verdict.role} ${accepts(verdict) ? "accepted" : "asked for changes"}`;
  return [`${heading}${said.length > 0 ? ":" : "."}`, ...said.map((line) => `- ${line}`)];
}

function removedTests(run: Run): string[] {
  return checksOnChange(run).flatMap((check) => missingTests(run, check));
}

function briefFor(run: Run, stage: Review, role: string): Brief {
  if (!run.change) throw new Error(`${run.id} has no change to review.`);
  const { changes } = run.change;
  const steps = countedSteps(run).map(noteOn);
  const checks = checksOnChange(run);
  const planned = plannedText(run);
  const added = changes.files.filter(({ change }) => change === "added").map(({ path }) => path);
  return {
    kind: "review",
    ...commonBrief(run, stage),
    plan: steps.some(({ instructions }) => instructions === run.plan?.note) ? "" : (run.plan?.note ?? ""),
    commit: commitPromptFor(run, "verdict"),
    steps,
    changes,
    base: run.workspace?.mode === "worktree" ? run.workspace.base : undefined,
    checks,
    evidence: evidenceOnChange(run),
    waived: checks
      .filter((check) => failuresIn(check).some(({ name }) => isWaived(run, check.command, name)))
      .map(({ command }) => command),
    earlierFindings: run.findings.find((each) => each.role === role)?.findings ?? [],
    changedSinceLastReview: run.treeChanges.at(-1) ?? [],
    unplannedFiles: added.filter((path) => !planned.includes(path.slice(path.lastIndexOf("/") + 1))),
    removedTests: removedTests(run).map((name) => ({ name, reason: reasonForRemoving(run, name) ?? "" })),
  };
}

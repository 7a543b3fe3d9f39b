import { z } from "zod";
import type { Brief, Feedback } from "../../contract/briefs.ts";
import { integer, list, model } from "../../contract/settings/values.ts";
import { oneLine, titleOf } from "../../contract/text.ts";
import { type Stage, workflowLimits } from "../../contract/workflows.ts";
import { checkCommandsOf } from "../run/baseline.ts";
import { candidateSteps, dropUnfinished, onlyHeldUpRemain, openCandidates } from "../run/candidates.ts";
import { commitMessageOf, commitPromptFor, takeCommitMessage } from "../run/commit-message.ts";
import { editing, takeWork } from "../run/editing.ts";
import { escalate, strongerModelFor } from "../run/escalation.ts";
import { beginRevision, type Run, resultOf } from "../run/run.ts";
import type { Step } from "../run/steps.ts";
import { countedSteps, newStep, noteOn } from "../run/steps.ts";
import { briefOption, commonBrief, roleOption, type StageKind } from "./stage-kind.ts";

const options = z
  .object({
    role: roleOption.default("implementer"),
    brief: briefOption,
    candidates: integer(1)
      .refine((count) => count <= workflowLimits.candidates, `must be at most ${workflowLimits.candidates}`)
      .optional()
      .describe("How many times to build the task, at once and apart. A `select` stage must follow."),
    models: list(model()).optional().describe("The candidates' models, in turn. Unset: the role's."),
  })
  .refine(({ candidates = 1, models }) => !models || candidates > 1, {
    path: ["models"],
    error: "needs `candidates` of 2 or more. Give a single model to the role",
  });
type Options = z.infer<typeof options>;
type Implement = Stage & Options;

const { rules, ...shared } = editing<Options>({ handIn: "work", briefFor, mayBeEmpty });

export const implement: StageKind<Options> = {
  ...shared,
  summary: "Builds the plan's steps, or the task when there is no plan.",
  activity: "The change is being made.",
  options,
  outcomes: { merged: "next", disputed: "back" },
  returnsTo: { disputed: "reproduce" },
  models: ({ models = [] }) => models,
  needs: ({ candidates = 1 }) => (candidates > 1 ? { next: "select", isolation: true } : {}),

  begin(run, stage) {
    const { plan, feedback } = run;
    // A plan that was made after the first edits is for a later stage, and must not displace their rework.
    const isPlanned = plan !== null && !plan.adopted && !(feedback && run.edited);
    if ((stage.candidates ?? 1) > 1 && (isPlanned || !feedback))
      run.steps.push(...candidateSteps(run, stage));
    else if (isPlanned) run.steps.push(...plan.steps.map(newStep));
    else run.steps.push(feedback ? reworkStep(run, stage, feedback) : wholeTask(run, stage));
    if (isPlanned) plan.adopted = true;
    run.feedback = null;
    run.amendmentIsOpen = undefined;
    run.treeChanges = [];
    beginRevision(run);
  },

  rules: {
    escalate,
    followAmendment: {
      isDue: (run) => awaitsAmending(run) && run.steps.every(({ state }) => state === "merged"),
      apply(run, stage) {
        run.steps.push(reworkStep(run, stage, { failedChecks: [], findings: [] }));
        run.amendmentIsOpen = undefined;
      },
    },
    ...rules,
  },

  amend(run) {
    if (!openStepsCoverAll(run)) run.amendmentIsOpen = true;
  },

  onHandIn(run, stage, handIn, { worktree, worker }) {
    if (handIn.kind !== "work") return;
    const { note, evidence = [], deliverables = [], removedTests = [], dispute } = handIn;
    const delivered = deliverables.length > 0 ? [`Deliverables: ${deliverables.join(", ")}`] : [];
    const step = takeWork(run, worktree, worker, [note, ...evidence, ...delivered]);
    // A worker that changed nothing on purpose is not asked again about its empty hand-in.
    if (step && handIn.unchanged) step.emptyHandIns += 1;
    run.removedTests.push(...removedTests);
    if (!step || step.candidate) return;
    takeCommitMessage(run, handIn);
    if (dispute && run.reproduction) run.reproduction.dispute = dispute;
    const result = resultOf(run, stage);
    result.text = `${result.text}\n${note}`.trim();
  },

  outcome(run) {
    if (!run.steps.every(({ state }) => state === "merged")) return onlyHeldUpRemain(run) ? "merged" : null;
    if (awaitsAmending(run)) return null;
    return run.reproduction?.dispute ? "disputed" : "merged";
  },

  leave: (run, _stage, _outcome, out) => dropUnfinished(run, out),

  feedback: (run) => ({ findings: [run.reproduction?.dispute ?? ""] }),
};

/** Whether the workers who are told of an amendment now have the whole change before them. */
function openStepsCoverAll(run: Run): boolean {
  const isOpen = ({ state }: Step): boolean => state !== "handed_in" && state !== "merged";
  const candidates = openCandidates(run);
  if (candidates.length > 0) return candidates.every(isOpen);
  const last = run.steps.at(-1);
  return (
    last !== undefined && isOpen(last) && Boolean(last.rework || last.unplanned || run.steps.length === 1)
  );
}

/** Of several candidates only the winner is amended, so that waits for the selection. */
function awaitsAmending(run: Run): boolean {
  return run.amendmentIsOpen === true && openCandidates(run).length === 0;
}

function wholeTask(run: Run, { name }: Implement): Step {
  const isFirst = run.steps.every(({ writesTests }) => writesTests);
  const title = oneLine(`${isFirst ? "" : `${name}: `}${titleOf(run.task, 120)}`, 120);
  const id = `${run.steps.length + 1}`;
  return { ...newStep({ id, title, instructions: "", dependsOn: [], files: [] }), unplanned: true };
}

function reworkStep(run: Run, stage: Implement, feedback: Feedback): Step {
  const { round, maxRounds, settings, amendmentIsOpen: amended } = run;
  const title = amended ? "Follow the amendment" : `Rework, round ${round}`;
  const model = strongerModelFor(run, stage.role, feedback);
  const rework: Brief = {
    kind: "rework",
    ...commonBrief(run, stage),
    ...feedback,
    commit: commitPromptFor(run, "work"),
    steps: countedSteps(run).map(noteOn),
    round,
    maxRounds,
    envFiles: settings.envFiles,
    ...(amended && { amended }),
    ...(model && { takesOver: true }),
  };
  const step = newStep({ id: `rework-${round}`, title, instructions: "", dependsOn: [], files: [] });
  return { ...step, rework, ...(model && { model, escalates: true }) };
}

/** A dispute needs no edit, nor a step that an amendment withdrew, nor work that came back only for its changed tests or its commit message. */
function mayBeEmpty(run: Run, { rework }: Step): boolean {
  if (run.reproduction?.dispute || (run.amendmentIsOpen && !rework)) return true;
  if (rework?.kind === "rework" && rework.inHook && rework.commit?.message !== commitMessageOf(run))
    return true;
  const checks = rework?.kind === "rework" ? rework.failedChecks : [];
  const hasReasons = run.removedTests.length > 0 || checks.every(({ missing }) => missing?.length === 0);
  return checks.length > 0 && checks.every(({ failures }) => failures?.length === 0) && hasReasons;
}

function briefFor(run: Run, stage: Implement, step: Step): Brief {
  if (step.rework) return step.rework;
  const { id, title, instructions, dependsOn, files, unplanned, candidate } = step;
  const { conversation, attachments, settings, plan } = run;
  const others = countedSteps(run).filter((other) => other !== step);
  const common = {
    ...commonBrief(run, stage),
    checks: checkCommandsOf(run),
    envFiles: settings.envFiles,
    commit: candidate ? undefined : commitPromptFor(run, "work"),
  };
  if (unplanned) {
    const background = plan ? {} : { conversation, attachments };
    const buildsOn = others.map(noteOn);
    return {
      kind: "implement",
      ...common,
      ...background,
      plan: candidate ? instructions : "",
      otherSteps: [],
      buildsOn,
    };
  }
  return {
    kind: "implement",
    ...common,
    plan: plan?.note === instructions ? "" : (plan?.note ?? ""),
    step: { id, title, instructions, dependsOn, files },
    otherSteps: others.flatMap((other) => (other.writesTests ? [] : other.title)),
    buildsOn: others.filter((other) => dependsOn.includes(other.id)).map(noteOn),
  };
}

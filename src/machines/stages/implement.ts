import { z } from "zod";
import type { Brief, Feedback, FollowUp } from "../../contract/briefs.ts";
import { listed, oneLine } from "../../contract/text.ts";
import type { Stage } from "../../contract/workflows.ts";
import type { Merge } from "../../contract/workspace.ts";
import { checkCommandsOf } from "../run/baseline.ts";
import { mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import {
  isPrepared,
  judgingBaseline,
  mayOpenWorktree,
  openWorktree,
  preparing,
  takeWorktree,
} from "../run/preparation.ts";
import { beginRevision, type Run, resultOf, type Step } from "../run/run.ts";
import { assign, directoryOf, slotAt } from "../run/slots.ts";
import { newStep, nextStart, noteOn, plannedText, stepInWorktree } from "../run/steps.ts";
import { briefOption, commonBrief, roleOption, type StageKind } from "./stage-kind.ts";

const MAX_CONFLICTS = 3;

const options = z.object({ role: roleOption.default("implementer"), brief: briefOption });
type Options = z.infer<typeof options>;
type Implement = Stage & Options;

export const implement: StageKind<Options> = {
  summary: "Builds the plan's steps, or the task when there is no plan.",
  activity: "The change is being made.",
  options,
  outcomes: { merged: "next" },
  changesFiles: true,
  roles: ({ role }) => [{ role, handIn: "work" }],

  begin(run, stage) {
    const { plan, feedback } = run;
    // A plan that was made after the first edits is for a later stage, and must not displace their rework.
    if (plan && !plan.adopted && !(feedback && run.edited)) {
      plan.adopted = true;
      run.steps.push(...plan.steps.map(newStep));
    } else run.steps.push(feedback ? reworkStep(run, stage, feedback) : wholeTask(run, stage));
    run.feedback = null;
    run.treeChanges = [];
    beginRevision(run);
  },

  rules: {
    ...preparing,
    ...judgingBaseline,
    startStep: {
      isDue: (run, { role }) => isPrepared(run) && nextStart(run, role) !== undefined,
      apply(run, { role }) {
        const start = nextStart(run, role);
        if (!start) return;
        slotAt(run, { role, handIn: "work", worktree: start.worktree });
        Object.assign(start.step, { state: "opening", worktree: start.worktree });
        run.edited = true;
      },
    },
    /** Also for a worktree that exists: opening brings it up to what has been merged. */
    openStepWorktree: {
      isDue: (run) => worktreeToOpen(run) !== undefined,
      apply: (run, stage, out) => openWorktree(run, out, worktreeToOpen(run) ?? 1, stage),
    },
    mergeStep: {
      isDue: (run) => run.steps.some(({ state }) => state === "handed_in") && mayStart(run, "lane.merge"),
      apply(run, stage, out) {
        const step = run.steps.find(({ state }) => state === "handed_in");
        if (!step?.worktree) return;
        const input = { workspace: workspaceOf(run), lane: step.worktree, message: oneLine(step.title, 72) };
        // Without a plan every new file is unplanned, and one that the worker wrote itself is not worth a request.
        const showNewFiles = { unlessNamedIn: `${plannedText(run)}\n${step.note}`, unlessEdited: !run.plan };
        startJob(run, out, "lane.merge", { ...input, ...(!step.newFilesShown && { showNewFiles }) }, stage);
      },
    },
  },

  onHandIn(run, stage, handIn, { worktree, worker }) {
    const step = stepInWorktree(run, worktree);
    if (!step || handIn.kind !== "work") return;
    const { note, evidence = [], deliverables = [], removedTests = [] } = handIn;
    const delivered = deliverables.length > 0 ? [`Deliverables: ${deliverables.join(", ")}`] : [];
    // A second hand-in of a step may say no more than that the files are meant.
    const said = [step.newFilesShown ? step.note : "", note, ...evidence, ...delivered].join("\n").trim();
    Object.assign(step, { state: "handed_in", worker, note: said });
    // Only a worker that may be wrong about its edit is asked again.
    if (handIn.unchanged) step.emptyHandIns += 1;
    run.removedTests.push(...removedTests);
    const result = resultOf(run, stage);
    result.text = `${result.text}\n${note}`.trim();
  },

  onResult: {
    "lane.open"(run, stage, opening, { worktree }) {
      takeWorktree(run, opening, worktree);
      const step = stepInWorktree(run, worktree);
      if (step?.state === "opening" && opening.status === "open") assignStep(run, stage, step);
    },
    "lane.merge"(run, stage, merge, { worktree }) {
      const step = stepInWorktree(run, worktree);
      if (step) takeMerge(run, stage, step, merge);
    },
  },

  outcome: (run) => (run.steps.every(({ state }) => state === "merged") ? "merged" : null),
};

function wholeTask(run: Run, { name }: Implement): Step {
  const title = oneLine(run.steps.length === 0 ? run.task : `${name}: ${run.task}`, 120);
  const id = `${run.steps.length + 1}`;
  return { ...newStep({ id, title, instructions: "", dependsOn: [], files: [] }), unplanned: true };
}

function reworkStep(run: Run, stage: Implement, feedback: Feedback): Step {
  const { round, maxRounds, steps, settings } = run;
  const title = `Rework, round ${round}`;
  const rework: Brief = {
    kind: "rework",
    ...commonBrief(run, stage),
    ...feedback,
    steps: steps.map(noteOn),
    round,
    maxRounds,
    envFiles: settings.envFiles,
  };
  return { ...newStep({ id: `rework-${round}`, title, instructions: "", dependsOn: [], files: [] }), rework };
}

function takeMerge(run: Run, stage: Implement, step: Step, merge: Merge): void {
  if (merge.status === "new_files") {
    step.newFilesShown = true;
    assignStep(run, stage, step, { kind: "new_files", files: merge.files });
  } else if (merge.status === "conflict" || merge.status === "restored")
    returnStep(run, stage, step, merge.status, merge.files);
  else if (merge.status === "unchanged" && !givesReasonsOnly(run, step) && step.emptyHandIns++ === 0)
    assignStep(run, stage, step, { kind: "unchanged" });
  else {
    if (merge.status === "merged" && merge.takeCommand) workspaceOf(run).takeCommand = merge.takeCommand;
    step.state = "merged";
    step.unchanged = merge.status === "unchanged" && !givesReasonsOnly(run, step);
  }
}

/** Work that came back only for tests that it removed or changed may rightly be handed in as it was. */
function givesReasonsOnly(run: Run, { rework }: Step): boolean {
  const checks = rework?.kind === "rework" ? rework.failedChecks : [];
  const hasReasons = run.removedTests.length > 0 || checks.every(({ missing }) => missing?.length === 0);
  return checks.length > 0 && checks.every(({ failures }) => failures?.length === 0) && hasReasons;
}

function returnStep(
  run: Run,
  stage: Implement,
  step: Step,
  kind: "conflict" | "restored",
  files: string[],
): void {
  step.conflicts += 1;
  if (step.conflicts <= MAX_CONFLICTS) {
    assignStep(run, stage, step, { kind, files });
    return;
  }
  step.conflicts = 0;
  const problem = kind === "conflict" ? "has conflicts" : "undoes your uncommitted work";
  run.fault = `Step "${oneLine(step.title, 80)}" still ${problem} in ${listed(files)} after ${MAX_CONFLICTS} tries. Its worktree is ${directoryOf(run, step.worktree)}.`;
}

function assignStep(run: Run, stage: Implement, step: Step, followUp?: FollowUp): void {
  step.state = "working";
  const slot = slotAt(run, { role: stage.role, handIn: "work", worktree: step.worktree });
  const id = `step-${run.steps.indexOf(step) + 1}`;
  assign(slot, { id, brief: step.rework ?? briefFor(run, stage, step), followUp });
}

function briefFor(run: Run, stage: Implement, step: Step): Brief {
  const { id, title, instructions, dependsOn, files, unplanned } = step;
  const { conversation, attachments, settings, plan } = run;
  const others = run.steps.filter((other) => other !== step);
  const common = { ...commonBrief(run, stage), checks: checkCommandsOf(run), envFiles: settings.envFiles };
  if (unplanned) {
    const background = plan ? {} : { conversation, attachments };
    return {
      kind: "implement",
      ...common,
      ...background,
      plan: "",
      otherSteps: [],
      buildsOn: others.map(noteOn),
    };
  }
  return {
    kind: "implement",
    ...common,
    plan: plan?.note === instructions ? "" : (plan?.note ?? ""),
    step: { id, title, instructions, dependsOn, files },
    otherSteps: others.map((other) => other.title),
    buildsOn: others.filter((other) => dependsOn.includes(other.id)).map(noteOn),
  };
}

function worktreeToOpen(run: Run): number | undefined {
  const isDue = ({ state, worktree }: Step): boolean =>
    state === "opening" && worktree !== null && mayOpenWorktree(run, worktree);
  return run.steps.find(isDue)?.worktree ?? undefined;
}

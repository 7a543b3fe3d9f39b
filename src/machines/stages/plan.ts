import { z } from "zod";
import type { FailedCheck, FollowUp } from "../../contract/briefs.ts";
import type { SignalOf } from "../../contract/signals.ts";
import type { Stage } from "../../contract/workflows.ts";
import { checkCommandsOf, fixesIn, undeclaredFailures } from "../run/baseline.ts";
import { declaresCheck, failuresIn } from "../run/failures.ts";
import { describing, isPrepared, judgingBaseline, preparing } from "../run/preparation.ts";
import { type Run, resultOf } from "../run/run.ts";
import { assign, awaitsHandIn, slotAt } from "../run/slots.ts";
import { ownStepsOf } from "../run/steps.ts";
import { briefOption, commonBrief, roleOption, type StageKind, takeFeedbackText } from "./stage-kind.ts";

const options = z.object({ role: roleOption.default("planner"), brief: briefOption });
type Options = z.infer<typeof options>;

export const plan: StageKind<Options> = {
  summary: "Splits the task into steps, or answers it.",
  activity: "The plan is being made.",
  options,
  outcomes: { planned: "next", answered: "end" },
  roles: ({ role }) => [{ role, handIn: "plan" }],

  begin(run) {
    run.plan = null;
    run.answer = null;
  },

  rules: {
    ...describing,
    assignPlanner: {
      isDue: (run) => run.plan === null && !isPlanning(run) && (!run.edited || run.change !== null),
      apply(run, stage) {
        const note = takeFeedbackText(run);
        assignPlanner(run, stage, note ? { kind: "plan_sent_back", note } : undefined);
      },
    },
    ...preparing,
    askAboutFailingChecks: {
      isDue: (run) => hasPlan(run) && mustAskAboutFailures(run),
      apply(run, stage) {
        const checks = openQuestions(run);
        run.askedAboutFailing = true;
        // What it said of these checks before it had seen them fail is replaced by its answer.
        run.fixes = run.fixes.filter((fix) => !checks.some(({ command }) => isAbout(run, fix, command)));
        assignPlanner(run, stage, { kind: "already_failing", checks });
      },
    },
    ...judgingBaseline,
    plan: "blocker",
  },

  onHandIn(run, stage, handIn) {
    if (handIn.kind === "plan") takePlan(run, handIn);
    else if (handIn.kind === "answer") takeAnswer(run, handIn);
    const steps = ownStepsOf(run.plan);
    const lines = [run.plan?.note, ...steps.map(({ title, instructions }) => `- ${title}: ${instructions}`)];
    resultOf(run, stage).text = run.answer ?? lines.join("\n");
  },

  amend(run, _, text) {
    if (run.plan === null) return;
    if (!isPlanning(run)) run.feedback = { failedChecks: [], findings: [], userNote: text };
    for (const { assignment } of run.slots) if (assignment) assignment.followUp = undefined;
    run.plan = null;
    if (!run.edited) Object.assign(run, { fixes: run.follows?.work?.fixes ?? [], askedAboutFailing: false });
  },

  outcome(run) {
    if (run.answer !== null) return "answered";
    return isReadyToImplement(run) && run.plan?.approved ? "planned" : null;
  },
};

export function planAwaitsApproval(run: Run): boolean {
  return run.plan?.approved === false && isReadyToImplement(run);
}

function assignPlanner(run: Run, stage: Stage & Options, followUp?: FollowUp): void {
  const { conversation, attachments, settings, workspace, workflow, revision } = run;
  const parallel = workspace?.mode === "worktree" && settings.maxParallel > 1;
  const checks = checkCommandsOf(run);
  const position = workflow.stages.findIndex(({ name }) => name === stage.name);
  assign(slotAt(run, { role: stage.role, handIn: "plan", worktree: run.edited ? 1 : null }), {
    id: position + revision === 0 ? "plan" : `plan-${position}-${revision}`,
    brief: { kind: "plan", ...commonBrief(run, stage), conversation, attachments, checks, parallel },
    followUp,
  });
}

function takePlan(run: Run, { note, steps, fixes }: SignalOf<"plan">): void {
  run.fixes = [...run.fixes, ...fixes];
  if (run.askedAboutFailing && run.fixes.length === 0)
    run.fixes = fixesIn(run.task, run.baseline?.checks.filter(({ comparison }) => comparison) ?? []);
  // Asked only about failing checks, a planner need not repeat its steps. Its answer then reads as a one-step plan.
  const onlyAnswers = run.plan !== null && steps.length === 1 && steps[0]?.instructions === note;
  // Its note is then about those checks, and the first one still gives the approach.
  if (!onlyAnswers)
    run.plan = { note: run.plan?.note ?? note, steps, approved: !run.settings.approvePlan, adopted: false };
}

/** An answer ends the run only in place of its first plan. Later it would drop work that is planned or done. */
function takeAnswer(run: Run, { note }: SignalOf<"answer">): void {
  const step = {
    id: "1",
    title: "Follow the planner's answer",
    instructions: note,
    dependsOn: [],
    files: [],
  };
  if (run.plan === null && !run.edited) run.answer = note;
  else takePlan(run, { kind: "plan", note, steps: [step], fixes: [] });
}

function mustAskAboutFailures(run: Run): boolean {
  return !run.edited && !run.askedAboutFailing && openQuestions(run).length > 0;
}

/** A planner that names a whole check has not seen its tests fail, and some may have nothing to do with the task. */
function openQuestions(run: Run): FailedCheck[] {
  const declaredBlindly = (run.baseline?.checks ?? [])
    .map((check) => ({ ...check, failures: failuresIn(check) }))
    .filter(({ command, tests, failures }) => tests && failures.length > 1 && declaresCheck(run, command));
  return [...undeclaredFailures(run), ...declaredBlindly];
}

function isAbout(run: Run, fix: string, command: string): boolean {
  return declaresCheck({ ...run, fixes: [fix] }, command);
}

function isPlanning(run: Run): boolean {
  return awaitsHandIn(run, "plan");
}

function hasPlan(run: Run): boolean {
  return run.plan !== null && !isPlanning(run);
}

function isReadyToImplement(run: Run): boolean {
  return hasPlan(run) && !mustAskAboutFailures(run) && isPrepared(run);
}

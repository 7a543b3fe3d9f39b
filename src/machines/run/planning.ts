import type { FollowUp } from "../../contract/briefs.ts";
import type { SignalOf } from "../../contract/signals.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import { finishJob, mayStart, startChecks } from "./jobs.ts";
import { act, actOn, type Run, when } from "./run.ts";
import { assign, seatOf } from "./seats.ts";

// Getting a plan, and making sure that the checks which fail at the start are the task's to mend.

export const guards = {
  planIsDue: when((run) => run.plan === null && seatOf(run, "planner").assignment === null),
  baselineIsDue: when((run) => !hasBaseline(run) && mayCheck(run) && mayStart(run, "checks.run")),
  plannerMustBeAsked: when(
    (run) => hasPlan(run) && unexplainedFailures(run).length > 0 && !run.askedAboutFailing,
  ),
  projectCheckIsDue: when(
    (run) =>
      failuresAreUnclaimed(run) && !isComparedWithProject(run) && mayStart(run, "checks.run_in_project"),
  ),
  startsFromRed: when(startsFromRed),
  planAwaitsApproval: when(planAwaitsApproval),
  mayImplement: when(
    (run) => run.steps.length > 0 || (isReadyToImplement(run) && run.plan?.approved === true),
  ),
};

export const actions = {
  assignPlanner: act((run) => assignPlanner(run)),

  checkStartingTree: act((run, out) => {
    const { checks, trialChecks = [] } = run.settings;
    const trials = trialChecks.filter((command) => !checks.includes(command));
    startChecks(run, out, "checks.run", checks, trials);
  }),

  askAboutFailingChecks: act((run) => {
    run.askedAboutFailing = true;
    assignPlanner(run, { kind: "already_failing", checks: unexplainedFailures(run) });
  }),

  checkProject: act((run, out) => startChecks(run, out, "checks.run_in_project", unexplainedCommands(run))),

  takeProjectChecks: actOn("checks.run_in_project.done", (run, { key, result }) => {
    finishJob(run, key);
    if (run.baseline) run.baseline.inProject = result;
  }),
};

export function assignPlanner(run: Run, followUp?: FollowUp): void {
  const { task, conversation, attachments, settings, workspace } = run;
  const parallel = workspace?.mode === "worktree" && settings.maxParallel > 1;
  const brief = { kind: "plan", task, conversation, attachments, checks: settings.checks, parallel } as const;
  assign(seatOf(run, "planner"), { id: "plan", brief, followUp });
}

export function takePlan(run: Run, { note, steps, fixes }: SignalOf<"plan">): void {
  run.fixes = [...run.fixes, ...fixes];
  // Asked only about failing checks, a planner need not repeat its steps. Its answer then reads as a one-step plan.
  const onlyAnswers = run.plan !== null && steps.length === 1 && steps[0]?.instructions === note;
  if (!onlyAnswers) run.plan = { note, steps, approved: !run.settings.approvePlan };
}

export function startsFromRed(run: Run): boolean {
  return failuresAreUnclaimed(run) && isComparedWithProject(run) && !run.workspaceIsStale;
}

export function planAwaitsApproval(run: Run): boolean {
  return isReadyToImplement(run) && run.plan?.approved === false;
}

export function unexplainedFailures(run: Run): CommandResult[] {
  const failing = (run.baseline?.checks ?? []).filter(({ status }) => status !== "passed");
  // Planners name a failing test as often as the command that runs it. With one failing check, either is clear.
  const isClaimed = (command: string): boolean =>
    run.fixes.some((fix) => failing.length === 1 || fix.includes(command) || command.includes(fix));
  return failing.filter(({ command }) => !run.waived.includes(command) && !isClaimed(command));
}

export function unexplainedCommands(run: Run): string[] {
  return unexplainedFailures(run).map(({ command }) => command);
}

function hasPlan(run: Run): boolean {
  return run.plan !== null && seatOf(run, "planner").assignment === null;
}

/** The checks have a directory of their own wherever the planner has, and then need not wait for a worktree. */
function mayCheck(run: Run): boolean {
  return run.workspace?.plannerDirectory !== undefined || seatOf(run, 1).directory !== null;
}

function hasBaseline(run: Run): boolean {
  const { checks, trialChecks = [] } = run.settings;
  return run.baseline !== null || checks.length + trialChecks.length === 0;
}

function failuresAreUnclaimed(run: Run): boolean {
  return hasPlan(run) && run.askedAboutFailing && unexplainedFailures(run).length > 0;
}

function isComparedWithProject(run: Run): boolean {
  return run.workspace?.mode === "in-place" || Boolean(run.baseline?.inProject);
}

function isReadyToImplement(run: Run): boolean {
  return (
    hasPlan(run) &&
    hasBaseline(run) &&
    seatOf(run, 1).directory !== null &&
    unexplainedFailures(run).length === 0
  );
}

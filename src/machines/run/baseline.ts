import type { Brief, FailedCheck } from "../../contract/briefs.ts";
import {
  type CheckReport,
  type CheckResult,
  type Failure,
  TEST_NAME_SEPARATOR,
} from "../../contract/checks.ts";
import { firstLines } from "../../contract/text.ts";
import type { Rule } from "../stages/stage-kind.ts";
import { failuresIn, isToBeFixed, isWaived, mustPassOutright } from "./failures.ts";
import { commandTerms, mayStart, startJob, workspaceOf } from "./jobs.ts";
import type { Run } from "./run.ts";
import { awaitsHandIn, directoryOf } from "./slots.ts";

// The checks before any change: what fails already, and whether the run can go on from there alone.

const NAMED_IN_BRIEF = 30;
/** A shorter title, such as "adds", turns up in a task by chance. */
const SHORTEST_TELLING_NAME = 6;
const asksForFix =
  /(?<!(?:\bnot|n['’]t|\bnever|\bneed to) )\b(?:(?:fix|repair) (?:\w+ ){0,3}?(?:tests?|checks?|build|suite|ci)\b(?! for| of)|(?:make|get) (?:\S+ ){0,4}?(?:tests?|checks?|build|suite|ci) (?:to )?(?:pass|green))/i;

export const checkStartingTree: Rule = {
  isDue: (run) => !hasBaseline(run) && mayCheck(run) && mayStart(run, "checks.run"),
  apply(run, _, out) {
    const checks = checkCommandsOf(run);
    const trials = trialsOf(run).filter((command) => !checks.includes(command));
    const input = { workspace: workspaceOf(run), checks, ...commandTerms(run) };
    startJob(run, out, "checks.run", { ...input, onBase: true, ...(trials.length > 0 && { trials }) });
  },
};

/** A check that fails only in the worktree lacks something there, and would judge nothing. */
export const checkProject: Rule = {
  isDue: (run) =>
    isSettled(run) &&
    undeclaredFailures(run).length > 0 &&
    !isComparedWithProject(run) &&
    mayStart(run, "checks.run_in_project"),
  apply(run, _, out) {
    const checks = undeclaredFailures(run).map(({ command }) => command);
    const timeoutMs = run.settings.checkTimeout;
    startJob(run, out, "checks.run_in_project", { workspace: workspaceOf(run), checks, timeoutMs });
  },
};

export function takeBaseline(run: Run, { checks, setupFailure, adopted = [] }: CheckReport): void {
  run.settings.checks = [...new Set([...run.settings.checks, ...adopted])];
  if (setupFailure) run.setupFailure = setupFailure;
  else run.baseline = { checks, inProject: null };
  if (!startsWithPlan(run)) run.fixes = [...(run.follows?.work?.fixes ?? []), ...fixesIn(run.task, checks)];
}

/** The commands of every check stage. A workflow that has none is confirmed with the project's checks. */
export function checkCommandsOf(run: Run): string[] {
  const stages = checkStagesOf(run);
  return [...new Set((stages.length > 0 ? stages : [{}]).flatMap((stage) => commandsOf(run, stage)))];
}

export function commandsOf(run: Run, { commands }: { commands?: string[] }): string[] {
  return commands?.filter((command) => !run.skipped.includes(command)) ?? run.settings.checks;
}

/** Whether the checks have run before any change, and nothing that they found holds the work up. */
export function hasSoundBaseline(run: Run): boolean {
  if (!hasBaseline(run)) return false;
  return (
    undeclaredFailures(run).length === 0 || (isComparedWithProject(run) && unusableChecks(run).length === 0)
  );
}

export function startsFromRed(run: Run): boolean {
  return (
    !run.edited &&
    !run.workspaceIsStale &&
    isSettled(run) &&
    isComparedWithProject(run) &&
    unusableChecks(run).length > 0
  );
}

/** The failures at the start that the task is not to fix and that nobody has waived, by check. */
export function undeclaredFailures(run: Run): FailedCheck[] {
  return (run.baseline?.checks ?? []).flatMap((check) => {
    const { command } = check;
    const failures = failuresIn(check).filter(
      ({ name }) => !isToBeFixed(run, command, name) && !isWaived(run, command, name),
    );
    return failures.length > 0 && !mustPassOutright(run, check) ? { ...check, failures } : [];
  });
}

/** The failing checks against which no change can be judged. */
export function unusableChecks(run: Run): FailedCheck[] {
  return undeclaredFailures(run).filter(
    (check) => !check.comparison || failuresOnlyInWorktree(run, check).length > 0,
  );
}

export function failuresOnlyInWorktree(run: Run, { command, failures = [] }: FailedCheck): Failure[] {
  const inProject = run.baseline?.inProject?.find((check) => check.command === command);
  // Two outputs that are judged as a whole may differ for any reason.
  if (!inProject || (inProject.status !== "passed" && !inProject.tests)) return [];
  const failingThere = failuresIn(inProject).map(({ name }) => name);
  return failures.filter(({ name }) => !failingThere.includes(name));
}

/** What every role is told about the failures that were there at the start. */
export function failuresForBrief(run: Run): Pick<Brief, "toFix" | "oldFailures"> {
  const all = (run.baseline?.checks ?? [])
    .filter((check) => !mustPassOutright(run, check))
    .flatMap((check) =>
      failuresIn(check).map(({ name }) => ({
        shown: check.tests ? name : check.command,
        toFix: isToBeFixed(run, check.command, name) && !isWaived(run, check.command, name),
      })),
    );
  const named = (wanted: boolean): string[] | undefined => {
    const names = [...new Set(all.filter(({ toFix }) => toFix === wanted).map(({ shown }) => shown))];
    return names.length > 0 ? firstLines(names, NAMED_IN_BRIEF) : undefined;
  };
  return { toFix: named(true), oldFailures: named(false) };
}

/** The failures that the task's own text asks to fix, for a run in which no planner names them. */
export function fixesIn(task: string, checks: CheckResult[]): string[] {
  const failing = checks.filter((check) => failuresIn(check).length > 0);
  const isMentioned = (part: string): boolean => part.length >= SHORTEST_TELLING_NAME && task.includes(part);
  const tests = failing.flatMap((check) => (check.tests ? failuresIn(check).map(({ name }) => name) : []));
  const titled = tests.filter((name) => isMentioned(name.split(TEST_NAME_SEPARATOR).at(-1) ?? ""));
  if (titled.length > 0) return titled;
  if (!asksForFix.test(task)) return [];
  const grouped = tests.filter((name) => name.split(TEST_NAME_SEPARATOR).some(isMentioned));
  return grouped.length > 0 ? grouped : failing.map(({ command }) => command);
}

function checkStagesOf({ workflow }: Run): { commands?: string[] }[] {
  return workflow.stages.filter(({ kind }) => kind === "check") as { commands?: string[] }[];
}

function trialsOf(run: Run): string[] {
  const stages = checkStagesOf(run);
  const usesProjectChecks = stages.length === 0 || stages.some(({ commands }) => !commands);
  return usesProjectChecks ? (run.settings.trialChecks ?? []) : [];
}

function hasBaseline(run: Run): boolean {
  return run.baseline !== null || checkCommandsOf(run).length + trialsOf(run).length === 0;
}

function startsWithPlan({ workflow }: Run): boolean {
  return workflow.stages.find(({ kind }) => kind === "plan" || kind === "implement")?.kind === "plan";
}

/** Whether it is final which failures the task is to fix: no planner is at work, or will be asked about them. */
function isSettled(run: Run): boolean {
  const isPlanning = awaitsHandIn(run, "plan");
  return !isPlanning && (run.plan === null || run.askedAboutFailing);
}

/** The checks have a directory of their own wherever the planner has, and then need not wait for a worktree. */
function mayCheck(run: Run): boolean {
  return run.workspace?.plannerDirectory !== undefined || directoryOf(run, 1) !== null;
}

function isComparedWithProject(run: Run): boolean {
  return run.workspace?.mode === "in-place" || Boolean(run.baseline?.inProject);
}

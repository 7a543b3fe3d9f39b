import { listed, oneLine, plural, titleOf } from "../../contract/text.ts";
import type { CandidateFigures, CandidateReport } from "../../contract/trials.ts";
import type { Usage } from "../../contract/usage.ts";
import type { Outputs } from "../commands.ts";
import { failedChecks, waiversFor } from "./failures.ts";
import type { Run } from "./run.ts";
import { isHeldUp, memberOf, vacate } from "./slots.ts";
import type { Step } from "./steps.ts";
import { newStep } from "./steps.ts";

// Several tries at one task: starting them, and finding those that can still win.

/** One of several tries at the task. */
export interface Candidate {
  label: string;
  state: "open" | "dropped" | "won";
  /** What spoke against it, as a sentence. */
  why?: string;
  usage?: Usage;
  figures?: CandidateFigures;
}

/** With fewer candidates, a test that only one of them fails is as likely to be wrong as that candidate. */
const FEWEST_TO_OUTVOTE = 3;

/** Each candidate does all that the plan says, in the worktree of its number. */
export function candidateSteps(run: Run, stage: { candidates?: number; models?: string[] }): Step[] {
  const { candidates = 1, models = [] } = stage;
  const { note = "", steps = [] } = run.plan?.adopted === false ? run.plan : {};
  const instructions = [...new Set([note, ...steps.map((step) => step.instructions)])].join("\n").trim();
  const title = titleOf(run.task, 120);
  run.selection = undefined;
  return Array.from({ length: candidates }, (_, index) => ({
    ...newStep({ id: `${run.steps.length + index + 1}`, title, instructions, dependsOn: [], files: [] }),
    unplanned: true,
    worktree: index + 1,
    model: models[index % models.length],
    candidate: { label: String.fromCharCode("A".charCodeAt(0) + index), state: "open" },
  }));
}

export function openCandidates(run: Run): (Step & { candidate: Candidate })[] {
  return run.steps.filter(
    (step): step is Step & { candidate: Candidate } => step.candidate?.state === "open",
  );
}

/** Whether one candidate has a change, and none that is unfinished can go on by itself. */
export function onlyHeldUpRemain(run: Run): boolean {
  const candidates = openCandidates(run);
  const isStuck = (step: Step): boolean =>
    step.state === "working" && isHeldUp(memberOf(run, slotOf(run, step)?.worker));
  return (
    candidates.some(({ state, unchanged }) => state === "merged" && !unchanged) &&
    candidates.every((step) => step.state === "merged" || isStuck(step))
  );
}

export function dropUnfinished(run: Run, out: Outputs): void {
  for (const step of openCandidates(run)) {
    const slot = slotOf(run, step);
    const member = memberOf(run, slot?.worker);
    step.candidate.usage = member?.usage;
    if (step.state === "merged" || !slot) continue;

    Object.assign(step, { state: "merged", worker: slot.worker });
    Object.assign(step.candidate, { state: "dropped", why: "It could not go on." });
    vacate(run, slot, out);
  }
}

/** Why each of these candidates is out, by its worktree. Those that are not in it go to the judge. */
export function objectionsTo(run: Run, reports: CandidateReport[]): Map<number, string> {
  const objections = new Map<number, string>();
  const remaining = (): CandidateReport[] => reports.filter(({ lane }) => !objections.has(lane));
  for (const report of reports) {
    const failing = blockingTests(run, report);
    if (failing.length > 0) objections.set(report.lane, `It fails ${shown(failing)}.`);
  }
  const empty = openCandidates(run).flatMap(({ unchanged, worktree }) => (unchanged ? worktree : []));
  if (reports.some(({ lane }) => !empty.includes(lane)))
    for (const { lane } of remaining()) if (empty.includes(lane)) objections.set(lane, "It changed nothing.");

  const rivals = remaining();
  const outvoted = rivals
    .map((report) => ({ ...report, tests: failedAlone(report, rivals) }))
    .filter(({ tests }) => tests.length > 0);
  if (rivals.length >= FEWEST_TO_OUTVOTE && outvoted.length < rivals.length)
    for (const { lane, tests } of outvoted)
      objections.set(
        lane,
        `It fails ${shown(tests)}, which another candidate wrote and all the others pass.`,
      );
  return objections;
}

export function blockingTests(run: Run, { checks }: CandidateReport): string[] {
  return waiversFor(failedChecks(run, checks)).map(({ name }) => name);
}

export function figuresOf({ changes, checks, evidence }: CandidateReport): CandidateFigures {
  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
  const tests = checks.flatMap((check) => check.tests ?? []);
  return {
    files: changes.fileCount,
    added: sum(changes.files.map(({ added }) => added)),
    removed: sum(changes.files.map(({ removed }) => removed)),
    ...(tests.length > 0 && {
      passed: sum(tests.map(({ passed }) => passed)),
      failed: sum(tests.map(({ failed }) => failed)),
    }),
    fixed: evidence?.shown.length ?? 0,
  };
}

/** The other candidates' tests that only this one fails. One that does not load may only use other names, and does not count. */
function failedAlone(report: CandidateReport, rivals: CandidateReport[]): string[] {
  const fails = (rival: CandidateReport, author: number, test: string): boolean =>
    rival.inOthersTests.some(
      ({ lane, failures }) => lane === author && failures.some(({ name, weak }) => weak || name === test),
    );
  return report.inOthersTests
    .filter(({ lane }) => rivals.some((rival) => rival.lane === lane))
    .flatMap(({ lane, failures }) =>
      failures.filter(
        ({ name, weak }) => !weak && !rivals.some((rival) => rival !== report && fails(rival, lane, name)),
      ),
    )
    .map(({ name }) => name);
}

function shown(tests: string[]): string {
  return `${plural(tests.length, "test")} (${listed(
    tests.map((test) => oneLine(test, 120)),
    3,
  )})`;
}

function slotOf(run: Run, { worktree, worker }: Step): Run["slots"][number] | undefined {
  return run.slots.find(
    (slot) =>
      slot.worktree === worktree && slot.handIn === "work" && (slot.assignment || slot.worker === worker),
  );
}

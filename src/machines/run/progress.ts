import type { EffectResult } from "../../contract/effects.ts";
import type { Outputs } from "../commands.ts";
import { successHolds } from "../stages/stage-kind.ts";
import { FAILED, type Node, nodesOf, successPath } from "../workflow/routes.ts";
import { takeBaseline } from "./baseline.ts";
import type { Job, JobType } from "./jobs.ts";
import { finishJob, jobTypes } from "./jobs.ts";
import { takeSettings } from "./new-settings.ts";
import { takeRemoval, takeWorkspace, takeWorktree } from "./preparation.ts";
import { act, actOn, landsLater, type Run, resultOf, when, whenOn } from "./run.ts";

// Moving from stage to stage, and bringing each result to the stage that waits for it.

export const jobResults = (Object.keys(jobTypes) as JobType[]).map((type) => `${type}.done` as const);

/** A removal is not halted on the host, but its result is dropped when a removal with `force` overtakes it. */
export function mayBeHalted(result: (typeof jobResults)[number]): boolean {
  return result === "workspace.remove.done" || jobTypes[result.slice(0, -".done".length) as JobType].haltable;
}

const jobEndings = [...jobResults, "effect.failed" as const];

export const guards = {
  isAwaited: whenOn(jobEndings, (run, { key }) => run.jobs.some((job) => job.key === key && !job.halted)),
  wasHalted: whenOn(jobEndings, (run, { key }) => run.jobs.some((job) => job.key === key && job.halted)),
  hasBegun: when((run) => run.stage !== null),
  isLaterLanding: when((run) => landsLater(run)),
  isInLateStage: when((run) => nodeOf(run)?.kind.isLate === true),
  hasRoundsLeft: when(hasRoundsLeft),
};

export const actions = {
  takeResult: actOn(jobResults, (run, { key, result }, out) => {
    const job = finishJob(run, key);
    if (!job) return;
    const node = nodeOf(run, job.stage);
    if (node) node.kind.onResult?.[job.type]?.(run, node.stage, result as never, job);
    else ownResults[job.type]?.(run, result as never, job, out);
  }),

  forgetJob: actOn(jobEndings, (run, { key }) => void finishJob(run, key)),

  recordFault: actOn("effect.failed", (run, { key, reason }) => {
    const job = finishJob(run, key);
    if (job) run.fault = `${jobTypes[job.type].name} failed: ${reason}`;
  }),

  leaveStage: act(leaveStage),

  sendBack: act((run, out) => {
    const { kind, stage } = currentNode(run);
    const feedback = { failedChecks: [], findings: [], ...kind.feedback?.(run, stage) };
    leaveStage(run, out);
    const disputed = feedback.failedChecks.flatMap(({ missing = [], unproven = [] }) => [
      ...missing,
      ...unproven.map(({ name }) => name),
    ]);
    run.testsSentBack = [...new Set([...run.testsSentBack, ...disputed])];
    run.feedback = feedback;
    if (!kind.returnsForAmendment?.(run)) run.round += 1;
    run.revision += 1;
  }),
};

const ownResults: {
  [Type in JobType]?: (run: Run, result: EffectResult<Type>, job: Job, out: Outputs) => void;
} = {
  "workspace.open": takeWorkspace,
  "lane.open": (run, opening, { worktree }) => takeWorktree(run, opening, worktree),
  "checks.run"(run, report) {
    if (run.edited) run.change = { tree: report.tree, changes: report.changes };
    else takeBaseline(run, report);
  },
  "checks.run_in_project"(run, checks) {
    if (run.baseline) run.baseline.inProject = checks;
  },
  "settings.read": (run, settings, _, out) => takeSettings(run, settings, out),
  "workspace.remove": takeRemoval,
};

/** Undefined before the first stage. */
export function nodeOf(run: Run, name: string | null = run.stage): Node | undefined {
  return nodesOf(run.workflow).find(({ stage }) => stage.name === name);
}

export function currentNode(run: Run): Node {
  const node = nodeOf(run);
  if (!node) throw new Error(`${run.id} is in no stage.`);
  return node;
}

/** A stage whose last success still holds keeps its result, and so is passed at once. */
export function beginStage(run: Run, name: string): void {
  run.stage = name;
  run.goingBackTo = undefined;
  const { stage, kind } = currentNode(run);
  if (successHolds(run, stage, kind)) return;
  run.results[stage.name] = {
    outcome: null,
    tree: null,
    revision: run.revision,
    text: "",
    checks: null,
    verdicts: [],
  };
  kind.begin?.(run, stage);
}

/** How the current stage has ended, or null while it goes on. */
export function outcomeOf(run: Run, node: Node | undefined = nodeOf(run)): string | null {
  if (!node) return null;
  const { kind, stage } = node;
  return kind.outcome ? kind.outcome(run, stage) : resultOf(run, stage).outcome;
}

export function roundsAreUsed(run: Run): boolean {
  if (hasRoundsLeft(run) || run.end) return false;
  const outcome = outcomeOf(run);
  const edge = nodeOf(run)?.edges.find((each) => each.outcome === outcome);
  return edge?.spendsRound === true && edge.target !== FAILED;
}

/** Whether the run can reach its end, if all goes well, without another model request. */
export function needsNoModel(run: Run): boolean {
  const nodes = nodesOf(run.workflow);
  const current = nodes.find(({ stage }) => stage.name === run.stage);
  if (!current) return false;
  const outcome = outcomeOf(run, current);
  const direction = outcome === null ? undefined : current.kind.outcomes[outcome];
  if ((direction === "end" || direction === "fail") && !current.stage.on?.[outcome ?? ""]) return true;
  if (direction === "back" || (direction === undefined && current.kind.roles)) return false;
  return successPath(nodes, current).every(
    ({ kind, stage }) => !kind.roles || successHolds(run, stage, kind),
  );
}

/** Notes the edge that the run is about to take. */
export function countOutcome(run: Run): void {
  const edge = `${run.stage} ${outcomeOf(run)}`;
  run.outcomes = { ...run.outcomes, [edge]: (run.outcomes?.[edge] ?? 0) + 1 };
}

function hasRoundsLeft(run: Run): boolean {
  return run.round < run.maxRounds || nodeOf(run)?.kind.returnsForAmendment?.(run) === true;
}

function leaveStage(run: Run, out: Outputs): void {
  const node = currentNode(run);
  const outcome = outcomeOf(run, node) ?? "";
  resultOf(run, node.stage).outcome = outcome;
  countOutcome(run);
  node.kind.leave?.(run, node.stage, outcome, out);
  // Whatever sent the work back has been settled without an implementer.
  if (node.kind.judges && node.kind.outcomes[outcome] === "next") run.feedback = null;
}

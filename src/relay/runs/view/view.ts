import type { StateValue } from "xstate";
import type { AttentionItem, RunStatus, StageStatus, StepStatus } from "../../../contract/status.ts";
import { commitMessageOf } from "../../../machines/run/commit-message.ts";
import { latestFindings } from "../../../machines/run/judgements.ts";
import { awaitsRemoval, isAtWork } from "../../../machines/run/preparation.ts";
import { nodeOf } from "../../../machines/run/progress.ts";
import { proposalOf } from "../../../machines/run/pull-request.ts";
import { isQueued } from "../../../machines/run/queue.ts";
import type { Run } from "../../../machines/run/run.ts";
import { usageOf } from "../../../machines/run/spending.ts";
import type { Step } from "../../../machines/run/steps.ts";
import { LANDING, nodesOf } from "../../../machines/workflow/routes.ts";
import { topState } from "../../engine/snapshots.ts";
import { adviceFor } from "./advice.ts";
import { describeChecks, waivedIn } from "./checks.ts";
import { describeCommit } from "./commit.ts";
import { describeSequel, headlineOf, howItEnded, outcomeOf, savedWork } from "./outcome.ts";
import { reportOf } from "./report.ts";

/** The one view of a run. It is the status, less what only the workers' actors and the journal know. */
export type RunView = Omit<RunStatus, "summary" | "workers" | "recentEvents" | "detail">;

export type RunDetail = Omit<NonNullable<RunStatus["detail"]>, "possibleActions">;

const statusOfState: Record<string, RunStatus["status"]> = {
  queued: "queued",
  ready: "ready",
  progress: "in_progress",
  blocker: "blocked",
  done: "in_progress",
  "final-acceptance-pass": "completed",
  paused: "paused",
  canceled: "canceled",
  failed: "failed",
};

const stepStates = {
  waiting: "waiting",
  opening: "waiting",
  working: "working",
  handed_in: "merging",
  merged: "merged",
} as const;

const candidateStates = { open: "built", won: "merged", dropped: "dropped" } as const;

export function viewOf(
  { value, context: run }: { value: StateValue; context: Run },
  detail = false,
  storageItems: AttentionItem[] = [],
): RunView {
  const advice = adviceFor(run, storageItems);
  return {
    runId: run.id,
    roomCode: run.roomCode,
    task: run.task,
    amendments: run.amendments?.map(({ text }) => text),
    follows: run.follows?.id,
    status: statusOfState[topState(value)] ?? "in_progress",
    outcome: outcomeOf(run),
    state: value as RunStatus["state"],
    workflow: run.workflow.name,
    stages: describeStages(run),
    managerSessionID: run.managerSessionID,
    steps: run.steps.filter(({ rework }) => !rework).map((step) => describeStep(run, step, detail)),
    checks: describeChecks(run, detail),
    waived: waivedIn(run),
    round: run.round,
    usage: usageOf(run),
    ...advice,
    interventionOutcomes: run.interventions
      .slice(detail ? 0 : -5)
      .map(({ assignmentId: _, ...outcome }) => outcome),
    nextStep: nextStep(run, advice),
  };
}

export function detailOf(run: Run): RunDetail {
  return {
    project: run.project,
    parentRunId: run.parent?.id ?? run.undoes ?? run.imports?.runId,
    undoneBy: run.undo?.id,
    landedBy: run.laterLanding?.id,
    startedAt: new Date(run.startedAt).toISOString(),
    endedAt: run.end ? new Date(run.end.at).toISOString() : undefined,
    pausedMs: run.pausedMs,
    pausedAt: run.pause?.since === undefined ? undefined : new Date(run.pause.since).toISOString(),
    maxRounds: run.maxRounds,
    plan: run.plan?.note,
    findings: latestFindings(run),
    changes: run.change?.changes,
    branch: run.workspace?.branch,
    commitMessage: run.edited ? commitMessageOf(run) : undefined,
    committing: run.committing,
    landing: run.landing ?? undefined,
    proposal: run.proposes && run.end ? proposalOf(run) : undefined,
    confirmation: run.confirmation ?? undefined,
    windingDown: (run.end !== null || run.suspended) && (awaitsRemoval(run) || isAtWork(run)),
    answer: run.answer ?? undefined,
    report: run.end ? reportOf(run) : undefined,
    kept: keptBy(run),
  };
}

function keptBy({ removal }: Run): RunDetail["kept"] {
  const { keptBranch, takeCommand } = removal?.result ?? {};
  return keptBranch || takeCommand ? { keptBranch, takeCommand } : undefined;
}

/** What the run is doing, as a sentence. */
export function activityOf(run: Run): string {
  if (isQueued(run)) return "The run waits for its turn.";
  return nodeOf(run)?.kind.activity ?? "The run is being set up.";
}

export function describeStages(run: Run): StageStatus[] {
  const listed = [...run.workflow.stages.map(({ name }) => name), LANDING];
  const isFinished = run.end?.outcome === "accepted" && outcomeOf(run) !== "not_applied";
  const nodes = nodesOf(run.workflow);
  const reached = nodes.findIndex(({ stage }) => stage.name === run.stage);
  return nodes
    .map(({ stage: { name, kind }, kind: { outcomes } }, index): StageStatus => {
      if (index === reached && !isFinished) return { name, kind, state: "current" };
      const direction = outcomes[run.results[name]?.outcome ?? ""];
      const isDone = index <= reached && direction !== undefined && direction !== "back";
      return { name, kind, state: isDone ? "done" : "waiting" };
    })
    .filter(({ name, state }) => listed.includes(name) || state === "current");
}

function describeStep(run: Run, step: Step, detail: boolean): StepStatus {
  const isItsSlot = ({ worktree, assignment }: Run["slots"][number]): boolean =>
    step.state === "working" && worktree === step.worktree && assignment !== null;
  return {
    id: step.id,
    title: step.candidate ? `Candidate ${step.candidate.label}: ${step.title}` : step.title,
    state:
      step.state === "merged" && step.candidate
        ? candidateStates[step.candidate.state]
        : stepStates[step.state],
    worker: run.slots.find(isItsSlot)?.worker ?? step.worker ?? undefined,
    dependsOn: step.dependsOn.length > 0 ? step.dependsOn : undefined,
    ...(detail && { instructions: step.instructions, note: step.note }),
  };
}

function nextStep(run: Run, { attentionItems, policyDecisions }: ReturnType<typeof adviceFor>): string {
  if (run.laterLanding || run.undo) return describeSequel(run);
  if (outcomeOf(run) === "not_committed") return describeCommit(run);
  if (outcomeOf(run) === "not_applied") return `${headlineOf(run)}. \`team-relay land ${run.id}\` lands it.`;
  if (run.end) {
    const saved = run.end.outcome === "accepted" ? [] : savedWork(run);
    return [`The run ${howItEnded(run)}.`, run.end.reason, ...saved].filter(Boolean).join(" ");
  }
  const [item] = attentionItems;
  const [decision] = policyDecisions;
  if (!item || !decision) return `Wait. ${activityOf(run)}`;
  if (decision.mode !== "escalate") return `${decision.reason} ${item.advice}`;
  return decision.action ? `${decision.reason} Try \`${decision.action}\`.` : decision.reason;
}

import { dotted } from "../../contract/states.ts";
import type { CheckStatus, RecentEvent, RunStatus, StepStatus, WorkerStatus } from "../../contract/status.ts";
import { oneLine } from "../../contract/text.ts";
import { adviceFor } from "../../machines/run/advice.ts";
import { reportOf } from "../../machines/run/final-report.ts";
import { awaitsRemoval, isAtWork } from "../../machines/run/preparation.ts";
import type { Member, Run, Step } from "../../machines/run/run.ts";
import { usageOf } from "../../machines/run/spending.ts";
import type { Engine } from "../engine/engine.ts";
import { recentEntries } from "../engine/journal.ts";
import { topState } from "../engine/snapshots.ts";
import { type RunSnapshot, readRun, type WorkerSnapshot } from "./actors.ts";
import { possibleInterventions } from "./intervening.ts";
import { quarantineItem, readSoundWorker } from "./quarantine.ts";

/** The engine, or a reader of snapshots as they were at an earlier time. */
type Source = Pick<Engine, "actor" | "store">;

const statusOfState: Record<string, RunStatus["status"]> = {
  ready: "ready",
  progress: "in_progress",
  blocker: "blocked",
  done: "in_progress",
  "final-acceptance-pass": "completed",
  paused: "paused",
  canceled: "canceled",
  failed: "failed",
};

const stages: Record<string, string> = {
  ready: "The run is being set up.",
  "progress.planning": "The plan is being made.",
  "progress.implementing": "The plan is being implemented.",
  "progress.checking": "The checks are running.",
  "done.reviewing": "The change is under review.",
  "done.verifying": "The reviewed tree is being compared with the checked one.",
  "done.landing": "The accepted change is landing.",
};

const healthOfCondition = {
  asked: "blocked",
  stuck: "blocked",
  failed: "failed",
  waiting: "waiting",
  taken_over: "paused",
  retrying: "retrying",
  stalled: "stalled",
} as const;

/** Bookkeeping between the charts, which would crowd out the events that tell the story. */
const chatter = [
  "turn.news",
  "turn.settled",
  "worker.changed",
  "session.create.done",
  "worker.created",
  "dismiss",
];

export function statusName(run: RunSnapshot): RunStatus["status"] {
  return statusOfState[topState(run.value)] ?? "in_progress";
}

export async function statusOf(engine: Source, runId: string, detail = false): Promise<RunStatus> {
  const snapshot = await readRun(engine, runId);
  const run = snapshot.context;
  const advice = adviceFor(run);
  const workers: WorkerStatus[] = [];
  for (const member of run.members) {
    const worker = await readSoundWorker(engine, runId, member.alias);
    if (worker) workers.push(describeWorker(member, worker, detail));
    else if (!run.end && !member.retired) advice.attentionItems.unshift(quarantineItem(member));
  }
  return {
    runId,
    roomCode: run.roomCode,
    task: run.task,
    status: statusName(snapshot),
    state: snapshot.value,
    managerSessionID: run.managerSessionID,
    workers,
    steps: run.steps.filter(({ rework }) => !rework).map((step) => describeStep(run, step, detail)),
    checks: describeChecks(run, detail),
    round: run.round,
    usage: usageOf(run),
    ...advice,
    interventionOutcomes: run.interventions
      .slice(detail ? 0 : -5)
      .map(({ assignmentId: _, ...outcome }) => outcome),
    recentEvents: await recentEvents(engine, runId, detail ? 30 : 4),
    nextStep: nextStep(snapshot, advice),
    detail: detail ? describeInDetail(snapshot) : undefined,
  };
}

function nextStep({ context: { end }, value }: RunSnapshot, advice: ReturnType<typeof adviceFor>): string {
  if (end)
    return `Nothing: the run ${end.outcome === "failed" ? "failed" : `was ${end.outcome}`}. ${end.reason}`.trim();
  const [item] = advice.attentionItems;
  const [decision] = advice.policyDecisions;
  if (!item) return `Wait. ${stages[dotted(value)] ?? ""}`;
  if (!decision || decision.targetAlias !== item.targetAlias) return `${item.reason} ${item.advice}`;
  if (decision.mode !== "escalate") return `${decision.reason} ${item.advice}`;
  return decision.action ? `${decision.reason} Try \`${decision.action}\`.` : decision.reason;
}

function describeWorker(
  member: Member,
  { value, context: worker }: WorkerSnapshot,
  detail: boolean,
): WorkerStatus {
  const { alias, role, retired, usage } = member;
  const isHeld = member.pausedBy !== null || value === "paused";
  return {
    alias,
    role,
    sessionID: worker.sessionID ?? undefined,
    state: topState(value),
    health: retired
      ? "retired"
      : isHeld
        ? "paused"
        : worker.trouble
          ? healthOfCondition[worker.trouble.kind]
          : "ok",
    model: worker.model,
    lastNote: (detail ? worker.lastNote : oneLine(worker.lastNote, 90)) || undefined,
    failure: worker.failure ?? undefined,
    usage,
    ...(detail && { id: worker.id, directory: worker.directory }),
  };
}

function describeStep(run: Run, step: Step, detail: boolean): StepStatus {
  const states = {
    waiting: "waiting",
    opening: "waiting",
    working: "working",
    handed_in: "merging",
    merged: "merged",
  } as const;
  const atWork =
    step.state === "working" ? run.seats.find(({ lane }) => lane === step.lane)?.worker : undefined;
  return {
    id: step.id,
    title: step.title,
    state: states[step.state],
    worker: atWork ?? step.worker ?? undefined,
    dependsOn: step.dependsOn.length > 0 ? step.dependsOn : undefined,
    ...(detail && { instructions: step.instructions, note: step.note }),
  };
}

function describeChecks({ settings, inspection, waived, steps }: Run, detail: boolean): CheckStatus[] {
  // The checks that sent the work back stay in view until it is handed in again.
  const rework = steps.find(({ state }) => state !== "merged")?.rework;
  const results = inspection?.checks ?? (rework?.kind === "rework" ? rework.failedChecks : []);
  return [...new Set([...settings.checks, ...waived])].map((command) => {
    const result = results.find((check) => check.command === command);
    const status =
      result?.status !== "passed" && waived.includes(command) ? "waived" : (result?.status ?? "pending");
    return { ...(detail && result), command, status };
  });
}

function describeInDetail(snapshot: RunSnapshot): RunStatus["detail"] {
  const run = snapshot.context;
  return {
    project: run.project,
    startedAt: new Date(run.startedAt).toISOString(),
    endedAt: run.end ? new Date(run.end.at).toISOString() : undefined,
    maxRounds: run.maxRounds,
    plan: run.plan?.note,
    findings: run.review?.findings ?? run.earlierFindings,
    changes: run.inspection?.changes,
    branch: run.workspace?.branch,
    landing: run.landing ?? undefined,
    possibleActions: possibleInterventions(snapshot),
    windingDown: (run.end !== null || run.suspended) && (awaitsRemoval(run) || isAtWork(run)),
    report: run.end ? reportOf(run) : undefined,
  };
}

async function recentEvents(engine: Source, stream: string, take: number): Promise<RecentEvent[]> {
  const rows = await recentEntries(engine, stream, chatter, take);
  return rows.map(({ seq, at, type, actorId }) => ({
    seq,
    at: new Date(at).toISOString(),
    type,
    alias: actorId.slice(stream.length + 1) || undefined,
  }));
}

import { Job } from "../contract/cluster.ts";
import { reportText } from "../contract/report.ts";
import { isOver, RunStatus } from "../contract/status.ts";
import { oneLine, titleOf } from "../contract/text.ts";
import type { JobRow } from "./job-table.ts";

/** How often a run may lose its worker and go to another. */
export const MAX_TAKEOVERS = 3;

/** BullMQ's reason for failing a job that has lost its worker once too often. */
const STALLED = "job stalled more than allowable limit";

/** The worker's own status of the run if it has given one, and otherwise what the queue knows. */
export function statusOfJob(row: JobRow): RunStatus | undefined {
  const { id, state, failure, addedAt, finishedAt } = row;
  const job = Job.safeParse(row.data).data;
  if (!job) return undefined;
  const waiting = (nextStep: string): RunStatus => unstartedStatus(id, job, addedAt, nextStep);
  const reported = RunStatus.safeParse(row.progress).data;
  const ended = (outcome: "failed" | "canceled", cause: string, at: number | null): RunStatus =>
    endedStatus(waiting(""), { outcome, cause, at: at ?? addedAt, worker: reported?.remote?.worker });

  const result = state === "completed" ? RunStatus.safeParse(row.result).data : undefined;
  if (result) return result;
  if (job.canceledAt !== undefined) return ended("canceled", "A user canceled it.", job.canceledAt);
  if (state === "completed") return undefined;
  if (state === "failed") {
    const reason = failure === STALLED ? "It lost its worker too often." : failure;
    return ended("failed", `${reason}\nFix the cause, and submit it again.`, finishedAt);
  }

  // A run is over only once the queue says so. Until then its worker may still lose it.
  if (state === "active") return reported && !isOver(reported) ? reported : waiting("A worker has taken it.");
  return queuedStatus(id, job, addedAt, failure);
}

export function queuedStatus(runId: string, job: Job, addedAt: number, failure?: string | null): RunStatus {
  const earlier = failure ? ` An attempt failed: ${oneLine(failure, 300)}` : "";
  const activity = `It waits for a worker that has ${job.repository}.${earlier}`;
  return { ...unstartedStatus(runId, job, addedAt, activity), status: "queued", state: "queued" };
}

/** The status of a run that no hub has yet. */
export function unstartedStatus(runId: string, job: Job, addedAt: number, activity: string): RunStatus {
  const { task, workflow, repository, commit } = job;
  return {
    runId,
    task,
    status: "ready",
    state: "ready",
    workflow: workflow.name,
    roomCode: "",
    managerSessionID: "",
    stages: [],
    workers: [],
    steps: [],
    checks: [],
    round: 0,
    usage: { cost: 0, tokens: 0, requests: 0 },
    attentionItems: [],
    recommendedActions: [],
    policyDecisions: [],
    interventionOutcomes: [],
    recentEvents: [],
    summary: activity,
    nextStep: `Wait. ${activity}`,
    remote: { repository, commit },
    detail: {
      project: repository,
      startedAt: new Date(addedAt).toISOString(),
      maxRounds: 0,
      findings: [],
      possibleActions: [{ action: "cancel" }],
      windingDown: false,
    },
  };
}

/** For a run that the queue has ended, since no worker could. */
function endedStatus(
  run: RunStatus,
  {
    outcome,
    cause,
    at,
    worker,
  }: { outcome: "failed" | "canceled"; cause: string; at: number; worker?: string },
): RunStatus {
  const how = outcome === "failed" ? "failed" : "was canceled";
  const reportParts = {
    todo: "",
    headline: `Team run ${run.runId} ${how}: ${titleOf(run.task, 100)}`,
    cause,
    location: worker
      ? `Any work that ${worker} had done stays there. On ${worker}, \`team-relay runs\` lists the run under a local id.`
      : "",
    body: "",
  };
  return {
    ...run,
    status: outcome,
    state: outcome,
    outcome,
    summary: `The run ${how}.`,
    nextStep: `The run ${how}. ${cause}`,
    detail: run.detail && {
      ...run.detail,
      endedAt: new Date(at).toISOString(),
      possibleActions: [],
      report: reportText(reportParts),
      reportParts,
    },
  };
}

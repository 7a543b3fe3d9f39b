import type { AttentionItem, RecentEvent, RunStatus, WorkerStatus } from "../../contract/status.ts";
import { oneLine } from "../../contract/text.ts";
import { isQueued } from "../../machines/run/queue.ts";
import type { Run } from "../../machines/run/run.ts";
import type { Member } from "../../machines/run/slots.ts";
import type { Engine } from "../engine/engine.ts";
import { recentEntries } from "../engine/journal.ts";
import { topState } from "../engine/snapshots.ts";
import { readRun, type WorkerSnapshot } from "./actors.ts";
import { possibleInterventions } from "./intervening.ts";
import { quarantineItem, readRestorableWorker } from "./quarantine.ts";
import { planQueue } from "./queue/plan.ts";
import { readRuns } from "./queue/read-runs.ts";
import { describePlace } from "./queue/view.ts";
import { summaryOf } from "./view/summary.ts";
import { detailOf, viewOf } from "./view/view.ts";

/** The engine, or a reader of snapshots as they were at an earlier time. */
type Source = Pick<Engine, "actor" | "store"> & { storageError?: string };

const healthOfCondition = {
  asked: "blocked",
  stuck: "blocked",
  failed: "failed",
  waiting: "waiting",
  taken_over: "paused",
  retrying: "retrying",
  stalled: "stalled",
} as const;

/** Internal events between the charts. They are frequent, and would hide the ones that a user wants to see. */
const hiddenEvents = [
  "turn.news",
  "turn.settled",
  "worker.changed",
  "worker.spent",
  "session.create.done",
  "worker.created",
  "dismiss",
];

export async function statusOf(engine: Source, runId: string, detail = false): Promise<RunStatus> {
  const snapshot = await readRun(engine, runId);
  const run = snapshot.context;
  const workers: WorkerStatus[] = [];
  const storageItems = engine.storageError ? [storageItem(engine.storageError)] : [];
  for (const member of run.members) {
    const worker = await readRestorableWorker(engine, runId, member.alias);
    if (worker) workers.push(describeWorker(member, worker, detail));
    else if (!member.retired) storageItems.push(quarantineItem(member));
  }
  const view = viewOf(snapshot, detail, storageItems);
  view.queue = await placeOf(engine, run);
  if (view.queue && view.attentionItems.length === 0)
    view.nextStep = `Wait. It is number ${view.queue.position} in the queue. ${view.queue.waitsFor}`;
  return {
    ...view,
    summary: summaryOf(run, view, workers),
    workers,
    recentEvents: await recentEvents(engine, runId, detail ? 30 : 4),
    detail: detail ? { ...detailOf(run), possibleActions: possibleInterventions(snapshot) } : undefined,
  };
}

/** Undefined unless the run waits in a queue. */
export async function placeOf(engine: Source, run: Run): Promise<RunStatus["queue"]> {
  if (!isQueued(run)) return undefined;
  const places = planQueue(await readRuns(engine, { open: true }), run.project);
  const own = places.find((place) => place.run.id === run.id);
  return own && describePlace(own);
}

function storageItem(reason: string): AttentionItem {
  const advice = "The run goes on by itself once the hub can write.";
  return { kind: "storage", severity: "critical", reason, suggestedAction: "wait", advice };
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
    lastNote: (detail ? worker.lastNote : oneLine(worker.lastNote, 80)) || undefined,
    ...worker.selfReport,
    // The rest is in the detail.
    ...(!detail && { evidence: worker.selfReport?.evidence?.slice(0, 3).map((each) => oneLine(each, 90)) }),
    failure: worker.failure ?? undefined,
    usage,
    ...(detail && { id: worker.id, directory: worker.directory }),
  };
}

async function recentEvents(engine: Source, stream: string, take: number): Promise<RecentEvent[]> {
  const rows = await recentEntries(engine, stream, hiddenEvents, take);
  return rows.map(({ seq, at, type, actorId }) => ({
    seq,
    at: new Date(at).toISOString(),
    type,
    alias: actorId.slice(stream.length + 1) || undefined,
  }));
}

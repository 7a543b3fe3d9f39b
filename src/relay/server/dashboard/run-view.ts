import type { PastRunView, RunRecord, RunView, Track } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import { reportSummary } from "../../../contract/report.ts";
import { dotted } from "../../../contract/states.ts";
import type { Engine } from "../../engine/engine.ts";
import { lastPosition, latestSeq, stateChanges } from "../../engine/journal.ts";
import { readPast } from "../../engine/past.ts";
import type { Reader } from "../../engine/snapshots.ts";
import { actorsAt } from "../../history/actors.ts";
import { readRun } from "../../runs/actors.ts";
import { possibleDeliveries } from "../../runs/deliveries.ts";
import { statusOf } from "../../runs/status.ts";
import { evidenceOf, outcomesOf } from "../../runs/view/evidence.ts";
import { reportPartsOf } from "../../runs/view/report.ts";
import type { Services } from "../../services.ts";
import { lastCheckedChange } from "./change.ts";

/** The run as it is. */
export async function viewRun({ engine, liveWork }: Services, runId: string): Promise<RunView> {
  const position = await positionOf(engine, runId);
  const status = liveWork.addTo(await statusOf(engine, runId, true));
  const record = await recordOf(engine, runId);
  const deliveries = await possibleDeliveries(engine, runId);
  const { context: run } = await readRun(engine, runId);
  return {
    ...position,
    ...record,
    status,
    deliveries,
    lastChecked: run.change ? undefined : (await lastCheckedChange(engine, run))?.changes,
    latestSeq: position.seq,
    tracks: await tracksOf(engine, runId),
  };
}

/** The run as it was at a position of its journal. */
export async function viewPastRun(engine: Engine, runId: string, seq: number): Promise<PastRunView> {
  const position = await positionOf(engine, runId, seq);
  const past = await readPast(engine, { id: runId, machine: "run", stream: runId }, seq);
  const actors = await actorsAt(engine, runId, seq);
  const source = actors && { actor: async (id: string) => actors.get(id), store: engine.store };
  return {
    ...position,
    ...(source && (await recordOf(source, runId))),
    state: dotted(past?.value),
    status: source ? await statusOf(source, runId, true) : null,
  };
}

async function recordOf(reader: Reader, runId: string): Promise<RunRecord> {
  const { context: run } = await readRun(reader, runId);
  return {
    summary: run.end ? reportSummary(reportPartsOf(run)) : undefined,
    evidence: evidenceOf(run),
    outcomes: outcomesOf(run),
  };
}

/** The latest position unless one is given. Rejects if there is no such run or position. */
async function positionOf(
  engine: Engine,
  runId: string,
  wanted?: number,
): Promise<Pick<RunView, "seq" | "at">> {
  await readRun(engine, runId);
  const latest = await latestSeq(engine, runId);
  const seq = wanted ?? latest;
  const entry = await lastPosition(engine, { stream: runId, upToSeq: seq });
  if (entry?.seq === seq) return entry;
  throw new RelayError(
    "INVALID_INPUT",
    `${runId} has no position ${seq}. Its journal runs from 1 to ${latest}.`,
  );
}

async function tracksOf(engine: Engine, runId: string): Promise<Track[]> {
  const tracks = new Map<string, Track>();
  for (const { actorId, ...mark } of await stateChanges(engine, runId)) {
    const track = tracks.get(actorId) ?? { alias: actorId.slice(runId.length + 1) || undefined, marks: [] };
    track.marks.push(mark);
    tracks.set(actorId, track);
  }
  return [...tracks.values()];
}

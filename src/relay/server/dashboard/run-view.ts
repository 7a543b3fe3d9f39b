import type { Lane, Mark, RunView } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { ActorSnapshot } from "../../../contract/journal.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Actor } from "../../engine/snapshots.ts";
import { latestSeq } from "../../engine/unit.ts";
import { readRun } from "../../teams/actors.ts";
import { statusOf } from "../../teams/status.ts";
import type { History } from "./history.ts";

/** The run as it is, or as it was at a position of its journal. */
export async function viewRun(
  engine: Engine,
  history: History,
  runId: string,
  at?: number,
): Promise<RunView> {
  const { db } = engine.store;
  await readRun(engine, runId);
  const latest = await latestSeq(db, runId);
  const seq = at ?? latest;
  const entry = await db.journalEntry.findFirst({ where: { stream: runId, seq }, select: { at: true } });
  if (!entry) throw noSuchPosition(runId, seq, latest);
  const source = at === undefined ? engine : await frozenAt(engine, history, runId, at);
  const status = await statusOf(source, runId, true);
  return { status, seq, at: entry.at, latestSeq: latest, lanes: await lanesOf(engine, runId) };
}

/** What `journal_snapshot` answers, but from a checkpoint, so that a long journal does not hold the hub up. */
export async function snapshotAt(
  engine: Engine,
  history: History,
  runId: string,
  seq: number,
): Promise<ActorSnapshot> {
  await readRun(engine, runId);
  const latest = await latestSeq(engine.store.db, runId);
  const moment = seq <= latest ? await history.at(runId, seq) : undefined;
  const run = moment?.get(runId);
  if (!moment || !run) throw noSuchPosition(runId, seq, latest);
  const children = [...moment]
    .filter(([id]) => id !== runId)
    .map(([id, { value }]) => ({ id, machine: "worker", value }));
  return { id: runId, machine: "run", value: run.value, context: run.context, seq, children };
}

function noSuchPosition(runId: string, seq: number, latest: number): RelayError {
  return new RelayError(
    "INVALID_INPUT",
    `${runId} has no position ${seq}. Its journal runs from 1 to ${latest}.`,
  );
}

/** Answers for the run and its workers as they were. */
async function frozenAt(
  engine: Engine,
  history: History,
  runId: string,
  seq: number,
): Promise<Pick<Engine, "actor" | "store">> {
  const moment = await history.at(runId, seq);
  async function actor(id: string): Promise<Actor | undefined> {
    const present = await engine.actor(id);
    if (!present) return undefined;
    // A run counts a worker as hired a few entries before the worker's own journal begins.
    const snapshot = moment.get(id) ?? (await history.atBirth(runId, id));
    return snapshot && { ...present, snapshot };
  }
  return { actor, store: engine.store };
}

async function lanesOf({ store }: Engine, runId: string): Promise<Lane[]> {
  // Most entries leave the state as it was, and only SQL can pass over those without loading them.
  const rows = await store.db.$queryRaw<(Mark & { actorId: string })[]>`
    SELECT actorId, seq, at, state FROM (
      SELECT actorId, seq, at, state, lag(state) OVER (PARTITION BY actorId ORDER BY seq) AS earlier
      FROM JournalEntry WHERE stream = ${runId} AND state IS NOT NULL
    ) WHERE earlier IS NOT state ORDER BY seq`;
  const lanes = new Map<string, Lane>();
  for (const { actorId, seq, at, state } of rows) {
    const lane = lanes.get(actorId) ?? { alias: actorId.slice(runId.length + 1) || undefined, marks: [] };
    lane.marks.push({ seq: Number(seq), at: Number(at), state });
    lanes.set(actorId, lane);
  }
  return [...lanes.values()];
}

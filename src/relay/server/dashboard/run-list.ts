import { setImmediate as nextTurn } from "node:timers/promises";
import { needsUser, type RunPage, type RunSummary } from "../../../contract/dashboard.ts";
import { oneLine } from "../../../contract/text.ts";
import type { Engine } from "../../engine/engine.ts";
import { countActors, listActors } from "../../engine/listing.ts";
import { unlessDamaged } from "../../engine/snapshots.ts";
import { readRun } from "../../runs/actors.ts";
import { viewOf } from "../../runs/view/view.ts";

const BATCH = 50;

/** Runs that need a user, then the others that are going, then those that are over. Newest first within each. */
export async function listRuns(engine: Engine, offset: number, limit: number): Promise<RunPage> {
  const open = await summarize(
    engine,
    await listActors(engine, { machine: "run", open: true }, { first: "newest" }),
  );
  const waiting = open.filter((run) => run.needsUser);
  const going = [...waiting, ...open.filter((run) => !run.needsUser)].slice(offset, offset + limit);

  const ended = { machine: "run", open: false };
  const rest = { skip: Math.max(0, offset - open.length), take: limit - going.length };
  const over = await summarize(engine, await listActors(engine, ended, { first: "newest", ...rest }));
  return {
    runs: [...going, ...over],
    total: open.length + (await countActors(engine, ended)),
    needingUser: waiting.length,
  };
}

async function summarize(engine: Engine, rows: { id: string }[]): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];
  for (const [index, { id }] of rows.entries()) {
    // Restoring many snapshots takes a while, and runs should go on meanwhile.
    if (index % BATCH === BATCH - 1) await nextTurn();
    const snapshot = await readRun(engine, id).catch(unlessDamaged);
    if (!snapshot) continue;
    const run = snapshot.context;
    const { status, state, outcome, usage, attentionItems } = viewOf(snapshot);
    summaries.push({
      runId: id,
      task: oneLine(run.task, 200),
      project: run.project,
      status,
      state,
      outcome,
      usage,
      startedAt: run.startedAt,
      needsUser: attentionItems.some(needsUser),
    });
  }
  return summaries;
}

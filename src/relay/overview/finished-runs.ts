import type { RunPage, Spending } from "../../contract/overview.ts";
import type { Engine } from "../engine/engine.ts";
import { countActors, listActors } from "../engine/listing.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Reaction, Transaction } from "../engine/transaction.ts";
import { type RunSnapshot, readRun } from "../runs/actors.ts";
import type { Db } from "../store/store.ts";
import { spendingOf, sumUp } from "./spending.ts";
import { summaryOf, termsOf, wordsOf } from "./summary.ts";

// A finished run gets a row that says all that a list shows, so that no list grows slower with the number of runs.

export interface RunFilter {
  project?: string;
  search?: string;
}

/** A run that is over still changes: a stopped turn reports its cost, and a later run lands or undoes its change. */
export const listFinishedRuns: Reaction = (tx, { kind }, actor) =>
  actor?.machine === "run" && kind !== "note" && actor.snapshot.hasTag("over")
    ? record(tx, actor.id)
    : undefined;

/** The latest to end comes first. */
export async function findFinishedRuns(
  db: Db,
  { project, search = "" }: RunFilter,
  page: { skip: number; take: number },
): Promise<RunPage> {
  const where = { project, AND: termsOf(search).map((term) => ({ words: { contains: term } })) };
  const rows = await db.finishedRun.findMany({
    where,
    orderBy: { endedAt: "desc" },
    select: { summary: true },
    ...page,
  });
  return {
    runs: rows.map(({ summary }) => JSON.parse(summary)),
    total: await db.finishedRun.count({ where }),
  };
}

/** The runs that ended under an earlier version, which kept no such rows. The newest comes first. */
export async function findUnlistedRuns(engine: Engine): Promise<string[]> {
  const { db } = engine.store;
  const over = { machine: "run", open: false };
  if ((await countActors(engine, over)) === (await db.finishedRun.count())) return [];
  const listed = new Set(
    (await db.finishedRun.findMany({ select: { runId: true } })).map(({ runId }) => runId),
  );
  return (await listActors(engine, over, { first: "newest" })).flatMap(({ id }) =>
    listed.has(id) ? [] : id,
  );
}

/** Passes over a run that is quarantined, or has been pruned meanwhile. */
export function listRunsLate(engine: Engine, runIds: string[]): Promise<void> {
  return engine.transact(async (tx) => {
    for (const runId of runIds) if (await tx.actor(runId).catch(unlessDamaged)) await record(tx, runId);
  });
}

async function record(tx: Transaction, runId: string): Promise<void> {
  const snapshot: RunSnapshot = await readRun(tx, runId);
  const run = snapshot.context;
  const spending = await spendingOf(tx, run);
  const later = run.laterLanding && (await tx.actor(run.laterLanding.id).catch(unlessDamaged));
  const row = {
    summary: JSON.stringify(summaryOf(snapshot, later?.snapshot.context)),
    spending: JSON.stringify(spending),
  };
  const before = await tx.db.finishedRun.findUnique({ where: { runId } });
  if (before?.summary === row.summary && before.spending === row.spending) return;

  const { project } = run;
  if (before) await tx.db.finishedRun.updateMany({ where: { runId }, data: row });
  else {
    const endedAt = run.end?.at ?? run.startedAt;
    await tx.insert("finishedRun", { ...row, runId, project, endedAt, words: wordsOf(run) });
  }

  const counted: Spending[] = JSON.parse(before?.spending ?? "[]");
  const takenBack = counted.map((each) => ({ ...each, cost: -each.cost, tokens: -each.tokens }));
  for (const { day, model, cost, tokens } of sumUp([...spending, ...takenBack])) {
    const data = { cost: { increment: cost }, tokens: { increment: tokens } };
    const { count } = await tx.db.dailySpending.updateMany({ where: { day, project, model }, data });
    if (count === 0) await tx.insert("dailySpending", { day, project, model, cost, tokens });
  }
}

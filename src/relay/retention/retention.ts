import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { terminalStates } from "../../contract/tasks.ts";
import { firstClosedAfter, listActors } from "../engine/listing.ts";
import type { Services } from "../services.ts";
import { isSpent, pruneHost, pruneRun, pruneSession, pruneTask } from "./pruning.ts";

/** Whoever waited for a result gets the time to read it, and a busy hub prunes in batches. */
const SHORTEST_KEEP_MS = 60_000;
/** A timer cannot be set for much more than 24 days. */
const LONGEST_WAIT_MS = 24 * 24 * 60 * 60_000;

export interface Retention {
  keepMs: number;
  /** The folder that holds one folder a run. */
  runFolders: string;
}

/** Prunes finished history now, and again when more of it expires. Returns the function that stops it. */
export function runRetention(services: Services, retention: Retention): () => Promise<void> {
  const { engine, clock, log } = services;
  const keepMs = Math.max(retention.keepMs, SHORTEST_KEEP_MS);
  const stopping = new AbortController();
  let cancel: (() => void) | undefined;
  let sweeping = Promise.resolve();

  /** History only grows at its young end, so a timer that is already set is never too late. */
  function arm(waitMs: number): void {
    if (stopping.signal.aborted) return;
    cancel ??= clock.after(Math.min(waitMs, LONGEST_WAIT_MS), () => {
      sweeping = sweep();
      return sweeping;
    });
  }

  async function sweep(): Promise<void> {
    const cutoff = clock.now() - keepMs;
    let next: number | undefined = clock.now();
    try {
      await prune(services, retention.runFolders, cutoff, stopping.signal);
      next = await oldestAfter(services, cutoff);
    } catch (err) {
      if (!stopping.signal.aborted) log.error({ err }, "Finished history could not be pruned");
    }
    cancel = undefined;
    if (next !== undefined) arm(Math.max(next + keepMs - clock.now(), SHORTEST_KEEP_MS));
  }

  const stopListening = engine.onCommit(({ entries }) => entries.length > 0 && arm(keepMs));
  arm(0);
  return () => {
    stopping.abort();
    stopListening();
    cancel?.();
    return sweeping;
  };
}

/** One transaction for each thing, so that runs go on meanwhile. */
async function prune(
  { engine }: Services,
  runFolders: string,
  cutoff: number,
  signal: AbortSignal,
): Promise<void> {
  const { db } = engine.store;
  const old = { lte: cutoff };
  const select = { id: true };
  const transact: typeof engine.transact = (work) => {
    signal.throwIfAborted();
    return engine.transact(work);
  };

  const tasks = await db.task.findMany({
    where: { status: { in: [...terminalStates] }, statusAt: old },
    select,
  });
  for (const { id } of tasks) await transact((tx) => pruneTask(tx, id));

  for (const { id } of await listActors(engine, { machine: "run", open: false, unchangedSince: cutoff })) {
    if (!(await transact((tx) => isSpent(tx, id)))) continue;
    // The folder goes first: after a crash, the rows lead to it again.
    if (/^\w/.test(id) && id === basename(id))
      await rm(join(runFolders, id), { recursive: true, force: true });
    await transact((tx) => pruneRun(tx, id));
  }

  for (const { subject } of await db.claim.findMany({ where: { kind: "deleted", updatedAt: old } }))
    await transact((tx) => pruneSession(tx, subject, { withInbox: true }));

  for (const { id } of await db.host.findMany({ where: { released: true, seenAt: old }, select })) {
    for (const { subject } of await db.claim.findMany({
      where: { hostId: id, kind: "session", runId: null },
    }))
      await transact((tx) => pruneSession(tx, subject, { withInbox: false }));
    await transact((tx) => pruneHost(tx, id));
  }
}

/** When the next item to expire was last changed. */
async function oldestAfter({ engine }: Services, cutoff: number): Promise<number | undefined> {
  const { db } = engine.store;
  const young = { gt: cutoff };
  const hosts = await db.host.aggregate({ where: { released: true, seenAt: young }, _min: { seenAt: true } });
  const times = [await firstClosedAfter(engine, cutoff), hosts._min.seenAt].filter((time) => time !== null);
  return times.length > 0 ? Math.min(...times) : undefined;
}

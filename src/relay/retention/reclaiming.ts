import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Home } from "../../contract/home.ts";
import { WORKTREES_KEPT_DAYS } from "../../contract/limits.ts";
import { isAtWork, removalOf } from "../../machines/run/preparation.ts";
import type { Run } from "../../machines/run/run.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Services } from "../services.ts";

// Frees the disk of whatever is neither history nor unlanded work. Unlike pruning, this needs no setting.

const HOUR_MS = 60 * 60_000;
const KEPT_MS = WORKTREES_KEPT_DAYS * 24 * HOUR_MS;
/** Only so many runs keep their worktrees for longer than an hour, or a failing queue could fill the disk. */
const KEPT_RUNS = 10;

export interface Places {
  readonly home: Home;
  /** The system's temporary folder. */
  readonly temporary: string;
}

/** Reclaims whenever a host connects, and every hour. Returns the function that stops it. */
export function runReclaiming(services: Services, places: Places): () => void {
  const { clock, hosts, log } = services;
  let isReclaiming = false;
  let isStopped = false;

  function begin(): void {
    if (isReclaiming) return;
    isReclaiming = true;
    reclaim(services, places)
      .catch((err: unknown) => isStopped || log.error({ err }, "Disk space could not be reclaimed"))
      .finally(() => {
        isReclaiming = false;
      });
  }
  function everyHour(): void {
    cancel = clock.after(HOUR_MS, everyHour);
    begin();
  }

  let cancel = clock.after(HOUR_MS, everyHour);
  const stopListening = hosts.onArrival(begin);
  return () => {
    isStopped = true;
    stopListening();
    cancel();
  };
}

export async function reclaim(services: Services, { home, temporary }: Places): Promise<void> {
  const { clock, log } = services;
  const now = clock.now();
  for (const [rank, { run, endedAt }] of (await stoppedRuns(services, home)).entries())
    if (now - endedAt >= (rank < KEPT_RUNS ? KEPT_MS : HOUR_MS))
      await removeWorktrees(services, run).catch((err: unknown) =>
        log.error({ err, runId: run.id }, "A run's worktrees could not be reclaimed"),
      );

  const cutoff = now - KEPT_MS;
  // A transcript is a copy of messages that the database keeps.
  await removeOld(join(home.root, "transcripts"), /./, cutoff);
  // Whoever makes these removes them, unless it is killed first.
  await removeOld(home.logs, /^start-.*\.log$/, cutoff);
  await removeOld(temporary, /^team-relay-check-\w{6}$/, cutoff);
}

/** The runs that are over and still have their workspace. The latest to end comes first. */
async function stoppedRuns({ engine }: Services, home: Home): Promise<{ run: Run; endedAt: number }[]> {
  const runIds = new Set(await namesIn(home.worktrees));
  // A run in place has a repository and no worktree.
  for (const runId of await namesIn(home.runs))
    if (existsSync(join(home.runs, runId, "workspace", "repository.git"))) runIds.add(runId);

  const found = [];
  for (const runId of runIds) {
    const run: Run | undefined = (await engine.actor(runId).catch(unlessDamaged))?.snapshot.context;
    if (run?.end && run.workspace && !run.removal && !isAtWork(run)) found.push({ run, endedAt: run.end.at });
  }
  return found.sort((a, b) => b.endedAt - a.endedAt);
}

/**
 * Any host can do it, and the run's project may never be opened again. So this is a direct call, where a user's
 * `cleanup` is an effect of the run. A host of that project is preferred, since it keeps a follow-up from reading the
 * worktrees meanwhile.
 */
async function removeWorktrees({ engine, hosts }: Services, run: Run): Promise<void> {
  const connected = hosts.connected();
  const host = connected.find(({ project }) => project === run.project) ?? connected[0];
  if (!host) return;
  const result = await hosts.directCall(host.id, "workspace.remove", removalOf(run));
  await engine.transact((tx) => tx.offer<"run">(run.id, { type: "cleanup", force: false, result }));
}

async function removeOld(folder: string, names: RegExp, cutoff: number): Promise<void> {
  for (const name of (await namesIn(folder)).filter((each) => names.test(each))) {
    const entry = await stat(join(folder, name)).catch(() => undefined);
    const isOwn = entry?.uid === (process.getuid?.() ?? entry?.uid);
    if (entry && isOwn && entry.mtimeMs < cutoff)
      await rm(join(folder, name), { recursive: true, force: true });
  }
}

function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}

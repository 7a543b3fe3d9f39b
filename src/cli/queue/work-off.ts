import { setTimeout as delay } from "node:timers/promises";
import type { QueueEntry, QueueList } from "../../contract/queue.ts";
import { type Attendance, attend } from "../runs/attend.ts";
import { pause, statusAtRest } from "../runs/follow.ts";
import type { Printer } from "../terminal/printer.ts";
import { type Progress, plainProgress } from "../views/progress.ts";

/** The hub starts the queued runs, so this only delays what is printed and the adoption of new tasks. */
const LOOK_AGAIN_MS = 500;

export interface QueueHost extends Pick<Attendance, "hub" | "opencode" | "auto" | "err" | "signal"> {
  readonly project: string;
  readonly ticket: string;
  /** Where the runs' progress goes. */
  readonly log: Printer;
}

/** Hosts the project's queue until nothing more happens without the user. Returns every run that it has seen. */
export async function workOff(host: QueueHost, known: string[]): Promise<QueueList> {
  const { hub, project, signal, log } = host;
  const seen = new Set(known);
  const shown = new Map<string, Progress>();
  const attended = new Set<string>();
  const failure = new AbortController();

  async function look(): Promise<QueueList> {
    const list = await hub.call("queue_list", { project, include: [...seen] });
    for (const { runId } of list.entries) seen.add(runId);
    return list;
  }

  /** Follows each run at least once, because what blocked it may have ended with its last OpenCode. */
  function attendTo({ runId, standing, position }: QueueEntry): void {
    if (position || attended.has(runId) || (shown.has(runId) && standing !== "working")) return;
    const progress = shown.get(runId) ?? progressOf(runId, log);
    shown.set(runId, progress);
    attended.add(runId);
    attend(runId, { ...host, progress, wait: true, signal: AbortSignal.any([signal, failure.signal]) }).then(
      () => attended.delete(runId),
      (error: unknown) => failure.abort(error),
    );
  }

  for (const { runId } of await takeOver(host)) seen.add(runId);
  while (!signal.aborted) {
    failure.signal.throwIfAborted();
    const { entries, isMoving } = await look();
    const needsHost = entries.some(({ standing }) => standing === "away");
    if (needsHost) await takeOver(host);
    else entries.forEach(attendTo);
    if (!isMoving && !needsHost && attended.size === 0) break;
    await delay(LOOK_AGAIN_MS, undefined, { signal }).catch(() => undefined);
  }

  // A run that is landing cannot be paused, and its end gives the next its turn.
  for (let working = await workingOf(look); signal.aborted && working; working = await workingOf(look))
    await pause(host, working.runId);
  for (const runId of shown.keys()) await statusAtRest(hub, runId);
  return look();
}

/** A paused run holds the queue, and whoever runs the queue wants it to go on. */
async function takeOver({ hub, ticket }: QueueHost): Promise<QueueEntry[]> {
  const { entries } = await hub.call("queue_adopt", { ticket });
  for (const { runId, standing, position } of entries)
    if (standing === "paused" && !position) await hub.call("team_intervene", { runId, action: "resume" });
  return entries;
}

async function workingOf(look: () => Promise<QueueList>): Promise<QueueEntry | undefined> {
  return (await look()).entries.find(({ standing }) => standing === "working");
}

/** Runs may go side by side, so each line names its own. */
function progressOf(runId: string, log: Printer): Progress {
  return plainProgress(log, (line) => (line.startsWith(runId) ? line : `${runId}  ${line}`));
}

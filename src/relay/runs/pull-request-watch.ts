import { messageOf } from "../../contract/errors.ts";
import { BACKGROUND_TICKET } from "../../contract/host-events.ts";
import type { pullRequestOperations } from "../../contract/operations/pull-requests.ts";
import type { ForgeFeedback } from "../../contract/pull-requests.ts";
import { newRunId } from "../../contract/runs.ts";
import { plural } from "../../contract/text.ts";
import { continuedBranch, pushedBy } from "../../machines/run/pull-request.ts";
import type { Run } from "../../machines/run/run.ts";
import { unlessLost } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import { postNotice } from "../hosts/inboxes.ts";
import type { Handlers, Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { answeredKeys, recordPushes } from "./pull-request-records.ts";
import { readRuns } from "./queue/read-runs.ts";

const WATCHED_FOR_MS = 30 * 24 * 3600_000;
/** How long after a push an OpenCode in the background is kept for polling. That is time enough for most CI. */
const POLLED_IN_BACKGROUND_MS = 3600_000;
const LONGEST_BACKOFF_MS = 30 * 60_000;
const FIRST_BACKOFF_MS = 1000;
/** A single failure may be only a gap in the network. */
const FAILURES_BEFORE_NOTICE = 3;

/**
 * Has a host of the project poll each pull request that the team has opened, and start a follow-up for failed CI and
 * requested changes. A poll is not stored: it changes nothing, and the next one finds the same.
 */
export function watchPullRequests({ engine, hosts, clock, log }: Services): {
  handlers: Handlers<typeof pullRequestOperations>;
  start(): Promise<void>;
  stop(): void;
} {
  const { db } = engine.store;
  /** By URL. Each is in one chain of polls at most. */
  const timers = new Map<string, () => void>();
  let isStopped = false;

  function watch(url: string): void {
    if (!timers.has(url)) schedule(url, 0, 0);
  }

  function schedule(url: string, afterMs: number, failures: number): void {
    if (!isStopped)
      timers.set(
        url,
        clock.after(afterMs, () => void look(url, failures)),
      );
  }

  async function look(url: string, failures: number): Promise<void> {
    let run: Run | undefined;
    try {
      run = await latestRunOf(url);
      if (!run) return void timers.delete(url);
      schedule(url, Math.max(await poll(url, run), intervalOf(run)), 0);
    } catch (error) {
      if (isStopped) return;
      schedule(
        url,
        Math.max(intervalOf(run), Math.min(FIRST_BACKOFF_MS * 2 ** failures, LONGEST_BACKOFF_MS)),
        failures + 1,
      );
      if (run && failures + 1 === FAILURES_BEFORE_NOTICE) await reportFailure(url, run, error);
    }
  }

  /** Undefined once the pull request is no longer watched. */
  async function latestRunOf(url: string): Promise<Run | undefined> {
    const row = await db.pullRequest.findFirst({ where: { url, watched: true } });
    if (!row) return undefined;
    const run = (await readRun(engine, row.runId).catch(unlessLost))?.context;
    if (run?.settings.pullRequests?.followUps && clock.now() - (run.end?.at ?? clock.now()) < WATCHED_FOR_MS)
      return run;
    await engine.transact((tx) => stopWatching(tx, url, row.runId));
    return latestRunOf(url);
  }

  /** Returns how long the forge asks to wait before the next request. */
  async function poll(url: string, run: Run): Promise<number> {
    const pushed = pushedBy(run);
    const hostId = await hostFor(run);
    if (!pushed?.pullRequest || !hostId || (await isBeingWorkedOn(url, run))) return 0;
    const row = await db.pullRequest.findUniqueOrThrow({ where: { url } });
    const question = {
      runId: run.id,
      pushed,
      number: pushed.pullRequest.number,
      answered: answeredKeys(row),
    };
    const { isOver, feedback, waitMs } = await hosts.directCall(hostId, "pull_request.read", question);
    if (isOver) await engine.transact((tx) => stopWatching(tx, url, run.id));
    else if (feedback && row.followUps >= (run.settings.pullRequests?.followUps ?? 0))
      await engine.transact(async (tx) => {
        await stopWatching(tx, url, run.id);
        const text = `${feedback.summary} on ${url}. It has had ${plural(row.followUps, "automatic follow-up")}, which is the limit, and is no longer watched. To go on: \`team-relay follow ${run.id} <task>\``;
        await tell(tx, run, text);
      });
    else if (feedback && !(await isBeingWorkedOn(url, run)))
      await answer(hostId, url, run, feedback, row.followUps + 1);
    return waitMs;
  }

  async function answer(
    hostId: string,
    url: string,
    run: Run,
    { keys, task, summary }: ForgeFeedback,
    count: number,
  ): Promise<void> {
    const runId = newRunId();
    const start = { runId, follows: run.id, sessionID: run.managerSessionID, task, answers: { url, keys } };
    await hosts.directCall(hostId, "pull_request.answer", start);
    const text = `${summary} on ${url}, so this run follows it up (${count} of at most ${run.settings.pullRequests?.followUps}). /team-stop ends it.`;
    await engine.transact(async (tx) => tell(tx, (await readRun(tx, runId)).context, text));
  }

  /** An OpenCode that the user has open, best the one with the manager's chat. Else one in the background. */
  async function hostFor({ project, managerSessionID, end }: Run): Promise<string | undefined> {
    const present = hosts.connected().filter((host) => host.project === project);
    const open = present.filter(({ adopts }) => adopts);
    const ownership = await db.claim.findUnique({ where: { subject: managerSessionID } });
    const owner = present.find(({ id }) => id === ownership?.hostId);
    if (open.length > 0) return (owner?.adopts ? owner : open[0])?.id;
    const isRecent = clock.now() - (end?.at ?? clock.now()) < POLLED_IN_BACKGROUND_MS;
    const background = [owner, ...present].find((host) => host?.ticket?.startsWith(BACKGROUND_TICKET));
    return isRecent ? background?.id : undefined;
  }

  async function isPolledBy(hostId: string): Promise<boolean> {
    for (const { url } of await db.pullRequest.findMany({ where: { watched: true } })) {
      const run = await latestRunOf(url);
      if (run && (await hostFor(run)) === hostId) return true;
    }
    return false;
  }

  async function isBeingWorkedOn(url: string, latest: Run): Promise<boolean> {
    const open = await readRuns(engine, { open: true, project: latest.project });
    return open.some(
      ({ context: run }) =>
        !run.end && (run.id === latest.id || continuedBranch(run)?.pullRequest?.url === url),
    );
  }

  function reportFailure(url: string, run: Run, error: unknown): Promise<void> {
    const text = `${url} cannot be followed up at present, and is tried again later. ${messageOf(error)}`;
    return engine
      .transact((tx) => tell(tx, run, text))
      .catch((err: unknown) => log.error({ err }, "A pull request's watch could not report its failure"));
  }

  engine.react(recordPushes(watch));
  return {
    handlers: {
      pull_request_polls: async ({ ticket }) => ({
        isNeeded: await isPolledBy((await hosts.withTicket(ticket)).id),
      }),
    },
    async start() {
      for (const { url } of await db.pullRequest.findMany({ where: { watched: true } })) watch(url);
    },
    stop() {
      isStopped = true;
      for (const cancel of timers.values()) cancel();
    },
  };
}

function intervalOf(run: Run | undefined): number {
  return run?.settings.pullRequests?.pollEvery ?? 0;
}

/** Unless a later run has pushed to it meanwhile. */
async function stopWatching({ db }: Transaction, url: string, runId: string): Promise<void> {
  await db.pullRequest.updateMany({ where: { url, runId }, data: { watched: false } });
}

function tell(tx: Transaction, { id, managerSessionID }: Run, text: string): Promise<void> {
  return postNotice(tx, managerSessionID, `${id}: ${text}`);
}

import type { Job as QueuedJob } from "bullmq";
import { UnrecoverableError } from "bullmq";
import pLimit from "p-limit";
import type { Job } from "../../contract/cluster.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { teamOperations } from "../../contract/operations/teams.ts";
import { isOver, type RunStatus } from "../../contract/status.ts";
import { storable } from "../database.ts";
import { MAX_TAKEOVERS, unstartedStatus } from "../job-status.ts";
import type { Messages, StopAnswering } from "../messages.ts";
import type { Clone } from "./clone.ts";
import type { JobLog } from "./job-log.ts";
import type { Lock } from "./lock.ts";
import { asUnfinished, presented, renamed, renamedRefusal } from "./presentation.ts";
import { branchOf, findPublished, publish } from "./publication.ts";
import { openPullRequest } from "./pull-request.ts";
import type { Runner, Steer } from "./runner.ts";
import type { Slot } from "./slots.ts";

/** One worker's turn at one job. */
export interface Attempt {
  readonly runId: string;
  readonly job: Job;
  readonly queued: QueuedJob;
  readonly lock: Lock;
  readonly slot: Slot;
  readonly clone: Clone;
  readonly worker: string;
  readonly runner: Runner;
  readonly messages: Messages;
  /** Whether the job bears the mark of a cancellation by now. */
  isCanceled(): Promise<boolean>;
  readonly log: JobLog;
  onOutOfQuota(until: number): void;
}

/** Resolves with the run's last status, or with null if it was canceled by a mark on the job, which reached no worker. */
export async function makeAttempt(attempt: Attempt): Promise<RunStatus | null> {
  const { runId, job, queued, lock, slot, clone, worker, runner, messages, log } = attempt;
  const remote = { repository: job.repository, commit: job.commit, worker };
  const identity = { runId, submittedAt: queued.timestamp, remote };
  const report = reporterOf(attempt);
  const isCanceled = (): Promise<boolean> => lock.whileHeld(attempt.isCanceled);
  // An earlier worker may have pushed just before it was lost. That result stands, unless the run was canceled.
  const mayRun = job.canceledAt === undefined && queued.stalledCounter <= MAX_TAKEOVERS;
  if (!mayRun && (await log.read("result")).length === 0) return giveUp(attempt);

  if (mayRun)
    void report({ ...unstartedStatus(runId, job, queued.timestamp, `${worker} is preparing it.`), remote });
  await clone.checkOut(runId, job.commit, lock.signal);
  const publication = {
    ...attempt,
    git: clone.gitOf(runId),
    url: clone.url,
    signal: lock.signal,
    branch: branchOf(runId, job.task),
  };
  const earlier = await findPublished(publication);
  async function deliver(pushed: RunStatus): Promise<RunStatus | null> {
    // A push can take any time. If the run was canceled meanwhile, the sweep withdraws its branch.
    if (await isCanceled()) return null;
    return job.land === "pr" && job.base
      ? openPullRequest(await clone.checkoutOf(runId), pushed, job.base)
      : pushed;
  }
  if (earlier) return deliver(earlier);
  if (!mayRun) return giveUp(attempt);

  let stopAnswering: StopAnswering | undefined;
  async function answerCalls(steer: Steer, local: RunStatus): Promise<void> {
    const { amendments = [] } = local;
    // What the task was changed to while another worker had it.
    for (const note of (await log.read("amendment")).slice(amendments.length))
      await steer("team_intervene", { action: "amend", note });
    stopAnswering = await lock.whileHeld(() =>
      messages.answer(runId, async ({ operation, input }) => {
        lock.signal.throwIfAborted();
        const steering = parseArguments(teamOperations[operation].input, input);
        const output = await steer(operation, steering).catch((error: unknown) =>
          Promise.reject(renamedRefusal(error, local.runId, runId)),
        );
        if (steering.action === "amend" && "note" in steering) await log.add({ amendment: steering.note });
        return renamed(output, output.runId, runId);
      }),
    );
    if (await isCanceled()) await steer("team_intervene", { action: "cancel" }).catch(() => undefined);
  }

  try {
    const last = await runner.carryOut({
      job,
      slot,
      directory: clone.directoryOf(runId),
      signal: lock.signal,
      onStarted: answerCalls,
      onStatus: async (status) => (isOver(status) ? undefined : report(presented(status, identity))),
      onOutOfQuota: attempt.onOutOfQuota,
    });
    const run = presented(last, identity);
    if (last.status !== "completed") return asUnfinished(run, last, clone.directoryOf(runId));
    const landing = last.detail?.landing;
    if (landing?.status !== "on_branch") return run;
    return (await isCanceled()) ? null : await deliver(await publish(publication, run, landing.branch));
  } finally {
    await stopAnswering?.();
  }
}

function giveUp({ job, queued }: Attempt): null {
  if (job.canceledAt !== undefined) return null;
  throw new UnrecoverableError(`It lost its worker ${queued.stalledCounter} times.`);
}

/** Stores statuses as the job's progress, one at a time. While the database is slow or away, only the newest waits. */
function reporterOf({ runId, queued, lock, messages }: Attempt): (status: RunStatus) => Promise<void> {
  let newest: RunStatus | undefined;
  let stored = "";
  const inOrder = pLimit(1);
  async function write(): Promise<void> {
    if (JSON.stringify(newest) === stored) return;
    await lock.whileHeld(async () => {
      const status = newest;
      await queued.updateProgress(storable(status ?? {}));
      stored = JSON.stringify(status);
    });
    await messages.announce(runId);
  }
  return (status) => {
    newest = status;
    return inOrder(write).catch(() => undefined);
  };
}

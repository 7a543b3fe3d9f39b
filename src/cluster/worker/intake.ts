import type { Job as QueuedJob } from "bullmq";
import type { Pool } from "pg";
import type { RunStatus } from "../../contract/status.ts";
import { PRIORITY, Worker } from "../database.ts";
import { MAX_TAKEOVERS } from "../job-status.ts";

const RETRY_MS = 2000;

/** Null for a run that was canceled before it had a status. */
type Result = RunStatus | null;

export interface IntakeOptions {
  readonly pool: Pool;
  readonly queue: string;
  readonly name: string;
  readonly lockMs: number;
  process(job: QueuedJob): Promise<Result>;
}

/**
 * BullMQ's worker for one queue. Its own limit counts the jobs that it has locked, but a machine's slots are shared
 * among queues, and a blocked run keeps its lock without one. So that limit is moved to fit.
 */
export class Intake {
  readonly worker: InstanceType<typeof Worker<unknown, Result>>;
  #locked = 0;

  constructor({ pool, queue, name, lockMs, process }: IntakeOptions) {
    const counted = async (job: QueuedJob): Promise<Result> => {
      this.#locked += 1;
      try {
        return await process(job);
      } finally {
        this.#locked -= 1;
      }
    };
    this.worker = new Worker(queue, counted, {
      name,
      connection: pool,
      autorun: false,
      lockDuration: lockMs,
      lockRenewTime: Math.round(lockMs / 3),
      stalledInterval: Math.round(lockMs / 6),
      // After the last takeover, one more worker looks whether the lost one had pushed.
      maxStalledCount: MAX_TAKEOVERS + 1,
      runRetryDelay: RETRY_MS,
    });
    // BullMQ puts a job that has lost its worker behind the whole backlog. It has waited its turn already.
    this.worker.on(
      "stalled",
      (id) =>
        void this.worker
          .getBackend()
          .changePriority(id, PRIORITY, true)
          .catch(() => undefined),
    );
  }

  async logOf(runId: string): Promise<string[]> {
    return (await this.worker.getBackend().getJobLogs(runId, 0, -1, true)).logs;
  }

  /** Lets it take that many more jobs. A request that is already waiting for a job may still bring one. */
  async allow(more: number): Promise<void> {
    const { worker } = this;
    const limit = this.#locked + more;
    if (limit === 0) return worker.pause(true);
    // Its loop looks at a higher limit only when a job ends, or when it is resumed.
    if (limit > worker.concurrency && worker.isRunning()) await worker.pause(true);
    worker.concurrency = limit;
    await worker.resume();
  }
}

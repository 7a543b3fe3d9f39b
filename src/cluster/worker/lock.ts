import { setTimeout as delay } from "node:timers/promises";
import type { Job as QueuedJob } from "bullmq";

const RETRY_MS = 1000;

/** Why an attempt was stopped before its run was over. */
export class Interruption extends Error {
  /** `lost`: the lock is gone, or may be. `handed_back`: this worker gives the run up. */
  readonly kind: "lost" | "handed_back";

  constructor(kind: Interruption["kind"]) {
    super(kind === "lost" ? "This worker has lost the run's lock." : "This worker hands the run back.");
    this.kind = kind;
  }
}

/**
 * What a worker knows of a job's lock. BullMQ renews it, but lets the work go on when that fails, and says nothing
 * at all while the database is away. This aborts the work in both cases.
 */
export class Lock {
  readonly #job: QueuedJob;
  readonly #durationMs: number;
  readonly #work = new AbortController();
  readonly #expiry: NodeJS.Timeout;

  constructor(job: QueuedJob, durationMs: number) {
    this.#job = job;
    this.#durationMs = durationMs;
    this.#expiry = setTimeout(() => this.interrupt("lost"), durationMs);
  }

  /** Aborts with an `Interruption`. */
  get signal(): AbortSignal {
    return this.#work.signal;
  }

  renewed(): void {
    if (!this.signal.aborted) this.#expiry.refresh();
  }

  interrupt(kind: Interruption["kind"]): void {
    clearTimeout(this.#expiry);
    this.#work.abort(new Interruption(kind));
  }

  /** Uses the database right after it has confirmed the lock. Tries again for as long as the lock may last. */
  async whileHeld<Result>(use: () => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + 2 * this.#durationMs;
    for (;;) {
      this.signal.throwIfAborted();
      try {
        if (await this.#job.extendLock(this.#job.token ?? "", this.#durationMs)) return await use();
        this.interrupt("lost");
      } catch (error) {
        // The lock is still being renewed, so the database is there, and refuses this.
        if (Date.now() > deadline) throw error;
        await delay(RETRY_MS, undefined, { signal: this.signal }).catch(() => undefined);
      }
    }
  }
}

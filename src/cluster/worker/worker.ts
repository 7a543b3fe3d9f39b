import { type Job as QueuedJob, UnrecoverableError, WaitingError } from "bullmq";
import pLimit from "p-limit";
import type { Pool } from "pg";
import { type ClusterWorker, Job } from "../../contract/cluster.ts";
import { type ErrorCode, RelayError } from "../../contract/errors.ts";
import type { RunStatus } from "../../contract/status.ts";
import { oneLine, titleOf } from "../../contract/text.ts";
import { version } from "../../contract/version.ts";
import { exclusively } from "../../host/workspace/exclusive.ts";
import { type Address, unavailable } from "../address.ts";
import { openDatabase, queueOf, storable } from "../database.ts";
import { readJobs } from "../job-table.ts";
import { Messages } from "../messages.ts";
import { admit } from "./admission.ts";
import { makeAttempt } from "./attempt.ts";
import type { Clone } from "./clone.ts";
import { Intake } from "./intake.ts";
import { entriesIn, jobLogOf } from "./job-log.ts";
import { Interruption, Lock } from "./lock.ts";
import type { Runner } from "./runner.ts";
import { type Slot, Slots } from "./slots.ts";
import { sweep } from "./sweep.ts";

const UPKEEP_MS = 60_000;
/** After an error it takes nothing for so long, so that a broken machine does not use up the attempts of a whole queue. */
const REST_MS = 5000;
/** With these, another worker or a later attempt would fail too. */
const permanentErrors: readonly ErrorCode[] = [
  "INVALID_INPUT",
  "INVALID_WORKFLOW",
  "LIMIT_EXCEEDED",
  "NOT_FOUND",
];

export interface WorkerOptions {
  readonly address: Address;
  readonly name: string;
  readonly clones: readonly Clone[];
  readonly concurrency: number;
  /** How long a run stays with a worker that the database does not hear from. */
  readonly lockMs: number;
  readonly runner: Runner;
  log(line: string): void;
}

/** A machine that takes runs from the cluster. */
export class ClusterMember {
  readonly #options: WorkerOptions;
  readonly #pool: Pool;
  readonly #messages: Messages;
  readonly #slots: Slots;
  readonly #intakes: Map<Clone, Intake>;
  readonly #held = new Map<string, { lock: Lock; slot: Slot }>();
  readonly #upkeep: NodeJS.Timeout;
  #isStopping = false;
  #quotaResetsAt = 0;
  #restsUntil = 0;
  #adjustment: NodeJS.Immediate | undefined;
  #reopening: NodeJS.Timeout | undefined;
  readonly #reporting = pLimit(1);
  #reported = "";
  readonly #sweeping = pLimit(1);
  #lastError = "";

  /** Resolves once it takes runs. `signal` ends the wait for its repositories. */
  static async join(options: WorkerOptions, signal: AbortSignal): Promise<ClusterMember> {
    const { address, clones, log } = options;
    const pool = await openDatabase(address, clones.length + 1);
    for (const clone of clones) {
      log(`Fetching ${clone.name} …`);
      await clone.open(signal);
    }
    const member = new ClusterMember(options, pool);
    try {
      await Promise.all([...member.#intakes.values()].map(({ worker }) => worker.waitUntilReady()));
      await member.#messages.reportLoad(member.#load());
    } catch (error) {
      await member.leave(AbortSignal.abort());
      throw unavailable(address, error);
    }
    member.#adjust();
    member.#sweep();
    return member;
  }

  private constructor(options: WorkerOptions, pool: Pool) {
    this.#options = options;
    this.#pool = pool;
    this.#messages = new Messages(pool, options.lockMs);
    this.#slots = new Slots(options.concurrency, () => this.#adjust());
    this.#intakes = new Map(options.clones.map((clone) => [clone, this.#intakeFor(clone)]));
    this.#upkeep = setInterval(() => {
      this.#reported = "";
      this.#adjust();
      this.#sweep();
    }, UPKEEP_MS);
  }

  /** Takes no more runs. Hands back the blocked ones, and those that are not over when `deadline` aborts. */
  async leave(deadline: AbortSignal): Promise<void> {
    this.#isStopping = true;
    clearInterval(this.#upkeep);
    const handBack = (): void => {
      for (const { lock } of this.#held.values()) lock.interrupt("handed_back");
    };
    if (deadline.aborted) handBack();
    deadline.addEventListener("abort", handBack);
    this.#adjust();
    await Promise.all([...this.#intakes.values()].map(({ worker }) => worker.close()));
    clearImmediate(this.#adjustment);
    await Promise.all([this.#sweeping(() => {}), this.#reporting(() => {})]);
    await this.#messages.close();
    await this.#pool.end();
  }

  #intakeFor(clone: Clone): Intake {
    const { name, lockMs, log } = this.#options;
    const intake: Intake = new Intake({
      pool: this.#pool,
      queue: queueOf(clone.name),
      name,
      lockMs,
      process: (queued) => this.#take(queued, clone, intake),
    });
    const announce = (runId = ""): void => void this.#messages.announce(runId);
    intake.worker
      .on("locksRenewed", ({ jobIds }) => {
        for (const runId of jobIds) this.#held.get(runId)?.lock.renewed();
      })
      .on("lockRenewalFailed", (jobIds) => {
        for (const runId of jobIds) this.#held.get(runId)?.lock.interrupt("lost");
      })
      .on("stalled", announce)
      .on("completed", ({ id }, result) => {
        log(`${id} is over: ${result?.outcome ?? "canceled"}.`);
        announce(id);
        this.#sweep();
      })
      .on("failed", (queued, { message }) => {
        log(`${oneLine(queued?.id ?? "", 60)} failed here: ${oneLine(message, 500)}`);
        announce(queued?.id);
        this.#sweep();
      })
      .on("error", (error) => {
        this.#complain(error);
        // BullMQ waits before it tries again only if the connection was refused.
        this.#rest(1000);
      });
    return intake;
  }

  /** BullMQ leaves a job as it is if this throws a `WaitingError`. */
  async #take(queued: QueuedJob, clone: Clone, intake: Intake): Promise<RunStatus | null> {
    const { name, runner, lockMs, address, log } = this.#options;
    const { runId, job } = admit(queued, clone);
    const handBack = async (): Promise<never> => {
      // If this fails, the lock runs out instead.
      await queued.moveToWait(queued.token).catch(() => undefined);
      await this.#messages.announce(runId);
      throw new WaitingError();
    };
    const slot = this.#isOpen() ? this.#slots.tryTake() : undefined;
    if (!slot) return handBack();

    const lock = new Lock(queued, lockMs);
    // An earlier attempt of this worker may not know yet that it has lost the job.
    this.#held.get(runId)?.lock.interrupt("lost");
    this.#held.set(runId, { lock, slot });
    log(`Took ${runId}: ${titleOf(job.task, 80)}`);
    try {
      const result = await exclusively(clone.directoryOf(runId), () =>
        makeAttempt({
          ...{ runId, job, queued, lock, slot, clone, runner, worker: name, messages: this.#messages },
          isCanceled: async () =>
            Job.safeParse((await readJobs(this.#pool, [runId]))[0]?.data).data?.canceledAt !== undefined,
          log: jobLogOf(queued, lock, () => intake.logOf(runId)),
          onOutOfQuota: (until) => this.#closeUntil(until),
        }),
      );
      // Waits out a restart of the database, which BullMQ would count as a failed attempt.
      return await lock.whileHeld(async () => storable(result));
    } catch (error) {
      const { reason } = lock.signal;
      if (reason instanceof Interruption) {
        log(`${runId}: ${reason.message}`);
        if (reason.kind === "handed_back") return await handBack();
        throw new WaitingError();
      }
      if (error instanceof UnrecoverableError) throw error;
      const message = storable(`On ${name}: ${address.describe(error)}`);
      if (error instanceof RelayError && permanentErrors.includes(error.code))
        throw new UnrecoverableError(message);
      this.#rest(REST_MS);
      throw new Error(message);
    } finally {
      lock.interrupt("lost");
      if (this.#held.get(runId)?.lock === lock) this.#held.delete(runId);
      slot.release();
      this.#adjust();
    }
  }

  #isOpen(): boolean {
    return !this.#isStopping && Date.now() >= Math.max(this.#quotaResetsAt, this.#restsUntil);
  }

  #closeUntil(time: number): void {
    this.#options.log(`Out of quota. Taking no runs until ${new Date(time).toISOString()}.`);
    this.#quotaResetsAt = Math.max(this.#quotaResetsAt, time);
    this.#adjust();
  }

  #rest(ms: number): void {
    this.#restsUntil = Math.max(this.#restsUntil, Date.now() + ms);
    this.#adjust();
  }

  /** Brings the intakes and the cluster's list of workers up to date, once for all that changes together. */
  #adjust(): void {
    if (this.#isStopping)
      for (const { lock, slot } of this.#held.values()) if (!slot.isTaken) lock.interrupt("handed_back");
    this.#adjustment ??= setImmediate(() => {
      this.#adjustment = undefined;
      const more = this.#isOpen() ? this.#slots.free : 0;
      if (!this.#isStopping) for (const intake of this.#intakes.values()) void intake.allow(more);
      clearTimeout(this.#reopening);
      const closedMs = Math.max(this.#quotaResetsAt, this.#restsUntil) - Date.now();
      if (!this.#isOpen() && !this.#isStopping)
        this.#reopening = setTimeout(() => this.#adjust(), Math.min(closedMs, UPKEEP_MS)).unref();
      this.#reporting(() => this.#report()).catch((error) => this.#complain(error));
    });
  }

  async #report(): Promise<void> {
    const load = this.#load();
    if (JSON.stringify(load) === this.#reported) return;
    await this.#messages.reportLoad(load);
    this.#reported = JSON.stringify(load);
  }

  #load(): ClusterWorker {
    const { name, clones, concurrency } = this.#options;
    const running = concurrency - this.#slots.free;
    const isOutOfQuota = this.#quotaResetsAt > Date.now();
    return {
      name,
      version,
      repositories: clones.map((clone) => clone.name),
      concurrency,
      running,
      held: [...this.#held.values()].filter(({ slot }) => !slot.isTaken).length,
      ...(isOutOfQuota && { closed: "out_of_quota", resumeAt: new Date(this.#quotaResetsAt).toISOString() }),
      ...(this.#isStopping && { closed: "stopping" }),
    };
  }

  #sweep(): void {
    const { runner } = this.#options;
    const isHeld = (runId: string): boolean => this.#held.has(runId);
    const onError = (error: unknown): void => this.#complain(error);
    for (const [clone, intake] of this.#intakes) {
      const resultsOf = async (runId: string): Promise<RunStatus[]> =>
        entriesIn(await intake.logOf(runId), "result");
      this.#sweeping(() => sweep(clone, { pool: this.#pool, runner, isHeld, resultsOf, onError })).catch(
        onError,
      );
    }
  }

  #complain(error: unknown): void {
    const message = this.#options.address.describe(error);
    if (message !== this.#lastError) this.#options.log(message);
    this.#lastError = message;
  }
}

import { type Clock, sleep } from "../../contract/clock.ts";
import type { Classification } from "../../contract/failures.ts";
import type { QueuedPrompt } from "../../contract/prompts.ts";
import type { TurnOutcome, TurnProgress, TurnResult } from "../../contract/turns.ts";
import type { Runtime, Session } from "../runtime.ts";
import type { Activity, ActivityEvent } from "./activity.ts";
import { outcomeOf } from "./outcome.ts";
import { TurnWatch } from "./turn-watch.ts";

const START_ATTEMPTS = 3;
const START_PATIENCE_MS = 20_000;
/** An unknown agent gives only errors. So does the tail of the turn before, hence the wait for a start after one. */
const PATIENCE_AFTER_ERROR_MS = 2000;
const ABORT_AGAIN_MS = 2000;
/** When the runtime is quitting, the host begins to leave in this time, and nobody prompts the session again. */
const AFTER_DROP_MS = 1000;

export interface TurnContext {
  runtime: Runtime;
  activity: Activity;
  clock: Clock;
}

export interface TurnOrder {
  key: string;
  session: Session;
  queued: QueuedPrompt;
  /** Aborts when the hub cancels the prompt. */
  signal: AbortSignal;
  tell(progress: TurnProgress): void;
}

/** Follows one turn that the relay starts, from the prompt to the moment that its session has settled. */
export class Turn {
  readonly #with: TurnContext;
  readonly #order: TurnOrder;
  readonly #watch: TurnWatch;
  #started = false;
  #settled = false;
  /** Set when something other than the session's history decides the outcome. */
  #verdict: TurnOutcome | undefined;
  #error: Classification | undefined;
  #stoppedByUser = false;
  #wake = (): void => {};

  constructor(context: TurnContext, order: TurnOrder) {
    this.#with = context;
    this.#order = order;
    this.#watch = new TurnWatch(order.queued, context.clock, order.tell);
  }

  /** Without `send`, it joins a turn that an earlier host began. */
  async follow(send?: () => Promise<void>): Promise<TurnResult> {
    const { session, signal } = this.#order;
    const wake = (): void => this.#wake();
    const stopListening = this.#with.activity.listen(session.id, (event) => this.#take(event));
    signal.addEventListener("abort", wake);
    try {
      if (send) await this.#start(send);
      else this.#join();
      await this.#until(() => this.#isOver() || signal.aborted || this.#watch.isLooping());
      if (!this.#isOver()) await this.#abort({ kind: signal.aborted ? "withdrawn" : "looped" });
    } finally {
      stopListening();
      signal.removeEventListener("abort", wake);
      this.#watch.stop();
    }
    if (this.#verdict?.kind === "interrupted") await sleep(this.#with.clock, AFTER_DROP_MS);
    return this.#verdict ? { outcome: this.#verdict, usage: this.#watch.usage() } : this.#readOutcome();
  }

  #isOver(): boolean {
    return this.#settled || this.#verdict !== undefined;
  }

  #join(): void {
    this.#started = true;
    this.#settled = this.#with.activity.isSettled(this.#order.session.id);
    this.#watch.start();
  }

  /** A prompt that was only slow is not doubled: the runtime knows it when it comes again. */
  async #start(send: () => Promise<void>): Promise<void> {
    const hasBegun = (): boolean => this.#started || this.#isOver();
    for (let attempt = 0; attempt < START_ATTEMPTS && !this.#order.signal.aborted; attempt++) {
      this.#error = undefined;
      await send();
      await this.#until(() => hasBegun() || this.#error !== undefined, START_PATIENCE_MS);
      if (this.#error !== undefined) await this.#until(hasBegun, PATIENCE_AFTER_ERROR_MS);
      if (hasBegun()) return;
    }
    const reason =
      this.#error?.details || `the prompt was sent ${START_ATTEMPTS} times, and the session stayed idle.`;
    this.#verdict = this.#order.signal.aborted ? { kind: "withdrawn" } : { kind: "never_started", reason };
  }

  #take(event: ActivityEvent): void {
    if (this.#isOver()) return;
    switch (event.type) {
      case "busy":
        if (!this.#started) this.#watch.start();
        this.#started = true;
        break;
      case "settled":
        this.#settled = this.#started;
        this.#stoppedByUser = event.stoppedByUser;
        break;
      case "prompted":
        // From here on the turn is the user's: it is neither read nor aborted.
        if (event.byUser) this.#verdict = { kind: "taken_over", how: "typed" };
        break;
      case "dropped":
        this.#verdict = { kind: "interrupted" };
        break;
      case "deleted":
        this.#verdict = { kind: "gone" };
        // Its model would go on being asked, and its tools run.
        this.#with.runtime.abort(this.#order.session).catch(() => undefined);
        break;
      case "error":
        this.#error ??= event.failure;
        break;
      default:
        if (this.#started) this.#watch.take(event);
    }
    this.#wake();
  }

  async #abort(verdict: TurnOutcome): Promise<void> {
    const { runtime } = this.#with;
    const { session } = this.#order;
    do {
      await runtime.abort(session);
      await this.#until(() => this.#isOver(), ABORT_AGAIN_MS);
    } while (!this.#isOver() && (await runtime.isBusy(session)));
    this.#verdict ??= verdict;
  }

  async #readOutcome(): Promise<TurnResult> {
    const { runtime } = this.#with;
    const { session, key } = this.#order;
    if (!(await runtime.session(session.id))) return { outcome: { kind: "gone" } };
    const found = await runtime.readBack(session, key);
    const record = found === "waiting" ? undefined : found;
    const outcome = (record && outcomeOf(record)) ?? this.#whyCutShort(Boolean(record?.replies.length));
    return { outcome, usage: record?.usage };
  }

  #whyCutShort(hasReplies: boolean): TurnOutcome {
    // An unknown model or agent fails before there is any reply that could hold the error.
    const failure = hasReplies ? undefined : this.#error;
    if (failure?.kind === "unknown") return { kind: "never_started", reason: failure.details };
    if (failure) return { kind: "failed", failure };
    if (this.#watch.wasRefused) return { kind: "refused" };
    return this.#stoppedByUser ? { kind: "taken_over", how: "aborted" } : { kind: "interrupted" };
  }

  async #until(condition: () => boolean, patienceMs?: number): Promise<void> {
    let timedOut = false;
    const cancel =
      patienceMs === undefined
        ? undefined
        : this.#with.clock.after(patienceMs, () => {
            timedOut = true;
            this.#wake();
          });
    while (!condition() && !timedOut) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    cancel?.();
  }
}

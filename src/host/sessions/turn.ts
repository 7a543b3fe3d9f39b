import { type Clock, sleep } from "../../contract/clock.ts";
import type { Classification } from "../../contract/failures.ts";
import type { QueuedPrompt } from "../../contract/prompts.ts";
import type { TurnOutcome, TurnProgress, TurnResult } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import type { AgentChoice, Reply, Runtime, Session } from "../runtime.ts";
import type { Activity, ActivityEvent } from "./activity.ts";
import { badReply, outcomeOf } from "./outcome.ts";
import { TurnWatch } from "./turn-watch.ts";

const START_ATTEMPTS = 3;
const START_PATIENCE_MS = 20_000;
/** An unknown agent gives only errors. So does the tail of the turn before, hence the wait for a start after one. */
const PATIENCE_AFTER_ERROR_MS = 2000;
const ABORT_AGAIN_MS = 2000;
/** When the runtime is quitting, the host begins to leave in this time, and nobody prompts the session again. */
const AFTER_DROP_MS = 1000;
/** A request can be announced before the events of the one before it have arrived. They follow within this time. */
const LATE_EVENTS_MS = 2000;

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
  /** Resolves once the hub has all that was told. If it cancels the prompt for its usage, `signal` has aborted by then. */
  committed(): Promise<void>;
}

/** Follows one turn that the relay starts, from the prompt to the moment that its session has settled. */
export class Turn {
  readonly #with: TurnContext;
  readonly #order: TurnOrder;
  readonly #watch: TurnWatch;
  readonly #waiting = new Set<() => void>();
  #answering: AgentChoice;
  #started = false;
  #settled = false;
  #isFollowed = true;
  /** Why the host is stopping the turn. */
  #objection: TurnOutcome | undefined;
  /** Set when something other than the session's history decides the outcome. */
  #verdict: TurnOutcome | undefined;
  #error: Classification | undefined;
  #stoppedByUser = false;

  /** `spent` is what a turn that an earlier host began has used so far. */
  constructor(context: TurnContext, order: TurnOrder, spent?: Usage) {
    this.#with = context;
    this.#order = order;
    this.#answering = order.queued.as ?? order.session;
    const onSilence = (): void => this.#object(badReply.silent);
    this.#watch = new TurnWatch(order.queued, context.clock, { tell: order.tell, onSilence }, spent);
  }

  /** Without `send`, it joins a turn that an earlier host began. */
  async follow(send?: () => Promise<void>): Promise<TurnResult> {
    const { activity, clock } = this.#with;
    const { session, signal, queued } = this.#order;
    const wake = (): void => this.#wake();
    const stopListening = activity.listen(session.id, (event) => this.#take(event));
    const stopGuarding = activity.guard(session.id, () => this.#admit());
    signal.addEventListener("abort", wake);
    try {
      if (send) await this.#start(send);
      else this.#join();
      await this.#until(() => this.#isEnding());
      if (!this.#isOver()) await this.#abort((!signal.aborted && this.#objection) || { kind: "withdrawn" });
    } finally {
      stopListening();
      stopGuarding();
      signal.removeEventListener("abort", wake);
      this.#watch.stop();
      this.#isFollowed = false;
      wake();
    }
    if (this.#verdict?.kind === "interrupted") await sleep(clock, AFTER_DROP_MS);
    const { outcome, usage } = this.#verdict
      ? { outcome: this.#verdict, usage: this.#watch.usage() }
      : await this.#readOutcome();
    const hasCalls =
      queued.content.kind === "work" && (outcome.kind === "finished" || outcome.kind === "failed");
    return { outcome: hasCalls ? { ...outcome, calls: this.#watch.calls.digest() } : outcome, usage };
  }

  /**
   * Lets the turn's next model request go, or holds it until the turn has been aborted. A turn is judged only here, so
   * an answer that has been paid for is never thrown away, and no request is made after the one that ends a budget.
   */
  async #admit(): Promise<void> {
    const watch = this.#watch;
    const isEnding = (): boolean => this.#isEnding();
    await this.#until(() => !watch.awaitsReply || isEnding(), LATE_EVENTS_MS);
    this.#object(watch.objection());

    watch.isHeld = true;
    if (watch.waitLeftMs() > 0) await this.#until(isEnding, watch.waitLeftMs());
    if (this.#order.queued.content.kind === "work" && watch.usage().requests > 0 && !isEnding())
      await this.#reportUsage();
    watch.isHeld = false;

    if (isEnding()) await this.#until(() => !this.#isFollowed);
    else watch.noteRequest();
  }

  /** While the hub cannot count, nothing more is spent. */
  async #reportUsage(): Promise<void> {
    let isCounted = false;
    this.#order.tell({ kind: "usage", usage: this.#watch.usage() });
    void this.#order.committed().then(() => {
      isCounted = true;
      this.#wake();
    });
    await this.#until(() => isCounted || this.#isEnding());
  }

  #object(objection: TurnOutcome | undefined): void {
    this.#objection ??= objection;
    this.#wake();
  }

  #isEnding(): boolean {
    return !this.#isFollowed || this.#isOver() || this.#objection !== undefined || this.#order.signal.aborted;
  }

  #isOver(): boolean {
    return this.#settled || this.#verdict !== undefined;
  }

  #join(): void {
    this.#begin();
    this.#settled = this.#with.activity.isSettled(this.#order.session.id);
  }

  #begin(): void {
    const { agent, model } = this.#answering;
    this.#started = true;
    this.#order.tell({ kind: "started", agent, model });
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
        if (!this.#started) this.#begin();
        break;
      case "addressed":
        this.#answering = event;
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
    const reading = runtime.readBack(session, key);
    // A runtime may refuse to read a session that was deleted.
    const [exists] = await Promise.all([runtime.session(session.id), reading.catch(() => undefined)]);
    if (!exists) return { outcome: { kind: "gone" } };
    const found = await reading;
    const record = found === "waiting" ? undefined : found;
    const replies = record?.replies ?? [];
    const outcome = (record && outcomeOf(record)) ?? this.#whyCutShort(replies);
    // The history does not show retries.
    const usage = { ...(record?.usage ?? this.#watch.usage()), requests: this.#watch.usage().requests };
    // Any other prompt may need no answer.
    const isEmpty =
      this.#order.queued.content.kind === "work" &&
      outcome.kind === "finished" &&
      replies.every(({ end, text }) => end !== "continues" && text.trim() === "");
    return { outcome: isEmpty ? badReply.empty : outcome, usage };
  }

  #whyCutShort(replies: readonly Reply[]): TurnOutcome {
    // An unknown model or agent fails before there is any reply that could hold the error.
    const failure = replies.length > 0 ? undefined : this.#error;
    if (failure?.kind === "unknown") return { kind: "never_started", reason: failure.details };
    if (failure) return { kind: "failed", failure };
    if (this.#watch.wasRefused) return { kind: "refused" };
    if (replies.at(-1)?.end === "truncated") return badReply.truncated;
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
    while (!condition() && !timedOut) await new Promise<void>((resolve) => this.#waiting.add(resolve));
    cancel?.();
  }

  #wake(): void {
    for (const resolve of this.#waiting) resolve();
    this.#waiting.clear();
  }
}

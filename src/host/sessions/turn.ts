import { type Clock, sleep } from "../../contract/clock.ts";
import type { Letter } from "../../contract/letters.ts";
import { clip } from "../../contract/text.ts";
import type { TurnNews, TurnOutcome, TurnResult } from "../../contract/turns.ts";
import type { OpenCode, SessionPlace } from "../../plugin/opencode/opencode.ts";
import { classifySessionError } from "../failures/classify-session-error.ts";
import type { Activity, Happening } from "./activity.ts";
import { outcomeOf, readReplies, usageOf } from "./read-back.ts";
import { TurnWatch } from "./turn-watch.ts";

const START_ATTEMPTS = 3;
const START_PATIENCE_MS = 20_000;
/** An unknown agent gives only errors. So does the tail of the turn before, hence the wait for a start after one. */
const PATIENCE_AFTER_ERROR_MS = 2000;
const ABORT_AGAIN_MS = 2000;
/** When OpenCode is quitting, the host begins to leave in this time, and nobody prompts the session again. */
const AFTER_DISPOSAL_MS = 1000;
const LONGEST_REPLY = 1024 * 1024;

export interface TurnContext {
  opencode: OpenCode;
  activity: Activity;
  clock: Clock;
}

export interface TurnOrder {
  key: string;
  session: SessionPlace;
  letter: Letter;
  /** Aborts when the hub withdraws the letter. */
  signal: AbortSignal;
  tell(news: TurnNews): void;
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
  #error: unknown;
  #wake = (): void => {};

  constructor(surroundings: TurnContext, order: TurnOrder) {
    this.#with = surroundings;
    this.#order = order;
    this.#watch = new TurnWatch(order.letter, surroundings.clock, order.tell);
  }

  /** Without `send`, it joins a turn that an earlier host in this process began. */
  async follow(send?: () => Promise<void>): Promise<TurnResult> {
    const { session, signal } = this.#order;
    const wake = (): void => this.#wake();
    const stopListening = this.#with.activity.listen(session.id, (happening) => this.#take(happening));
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
    if (this.#verdict?.kind === "interrupted") await sleep(this.#with.clock, AFTER_DISPOSAL_MS);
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

  /** The same ids go out each time, so a prompt that was only slow is not doubled. */
  async #start(send: () => Promise<void>): Promise<void> {
    const hasBegun = (): boolean => this.#started || this.#isOver();
    for (let attempt = 0; attempt < START_ATTEMPTS && !this.#order.signal.aborted; attempt++) {
      this.#error = undefined;
      await send();
      await this.#until(() => hasBegun() || this.#error !== undefined, START_PATIENCE_MS);
      if (this.#error !== undefined) await this.#until(hasBegun, PATIENCE_AFTER_ERROR_MS);
      if (hasBegun()) return;
    }
    const said = this.#error === undefined ? "" : classifySessionError(this.#error, undefined, 0).details;
    const reason = said || `the prompt was sent ${START_ATTEMPTS} times, and the session stayed idle.`;
    this.#verdict = this.#order.signal.aborted ? { kind: "withdrawn" } : { kind: "never_started", reason };
  }

  #take(happening: Happening): void {
    if (this.#isOver()) return;
    switch (happening.type) {
      case "settled":
        this.#settled = this.#started;
        break;
      case "person.typed":
        // From here on the turn is the person's: it is neither read nor aborted.
        this.#verdict = { kind: "taken_over", how: "typed" };
        break;
      case "instance.disposed":
        this.#verdict = { kind: "interrupted" };
        break;
      case "session.deleted":
        this.#verdict = { kind: "gone" };
        // Its model would go on being asked, and its tools run.
        this.#with.opencode.abort(this.#order.session).catch(() => undefined);
        break;
      case "session.error":
        this.#error ??= happening.properties.error;
        break;
      default:
        if (
          !this.#started &&
          happening.type === "session.status" &&
          happening.properties.status.type !== "idle"
        ) {
          this.#started = true;
          this.#watch.start();
        }
        if (this.#started) this.#watch.take(happening);
    }
    this.#wake();
  }

  async #abort(verdict: TurnOutcome): Promise<void> {
    const { opencode } = this.#with;
    const { session } = this.#order;
    const requests = [...this.#watch.requests.values()];
    do {
      await opencode.abort(session);
      await this.#until(() => this.#isOver(), ABORT_AGAIN_MS);
    } while (!this.#isOver() && (await opencode.isBusy(session)));
    this.#verdict ??= verdict;
    // An abort leaves them listed, and a person would be asked about a turn that is over.
    for (const { on, requestId } of requests)
      await opencode.dismiss(session, on, requestId).catch(() => undefined);
  }

  async #readOutcome(): Promise<TurnResult> {
    const { opencode, clock } = this.#with;
    const { session, key } = this.#order;
    if (!(await opencode.session(session.id))) return { outcome: { kind: "gone" } };
    const replies = (await readReplies(opencode, session, key))?.replies ?? [];
    const usage = usageOf(replies.map(({ info }) => info));
    const outcome = outcomeOf(replies, clock.now()) ?? this.#whyCutShort(replies.length > 0);
    return {
      outcome:
        outcome.kind === "finished" ? { ...outcome, text: clip(outcome.text, LONGEST_REPLY) } : outcome,
      usage,
    };
  }

  #whyCutShort(hasReplies: boolean): TurnOutcome {
    const wasAborted = (this.#error as { name?: string } | undefined)?.name === "MessageAbortedError";
    // An unknown model fails before there is any reply that could hold the error.
    if (!hasReplies && this.#error !== undefined && !wasAborted) {
      return {
        kind: "failed",
        failure: classifySessionError(this.#error, undefined, this.#with.clock.now()),
      };
    }
    // The relay did not abort it and OpenCode is not quitting, which leaves a person.
    return this.#watch.wasRefused && !wasAborted
      ? { kind: "refused" }
      : { kind: "taken_over", how: "aborted" };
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

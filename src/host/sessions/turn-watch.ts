import type { Clock } from "../../contract/clock.ts";
import type { QueuedPrompt } from "../../contract/prompts.ts";
import { oneLine } from "../../contract/text.ts";
import { MAX_CHECKOUT_CHANGES, type TurnOutcome, type TurnProgress } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import { totalUsage } from "../../contract/usage-figures.ts";
import { longestBackoff } from "../failures/reset.ts";
import type { SessionEvent } from "../runtime.ts";
import { badReply } from "./outcome.ts";
import { ReplyStream } from "./reply-stream.ts";
import { ToolCalls } from "./tool-calls.ts";

const MAX_UNFINISHED_REPLIES = 3;
const LONGEST_TICK_MS = 5000;

type Waiting = Extract<TurnProgress, { kind: "waiting" }>;
type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

interface Listeners {
  tell(progress: TurnProgress): void;
  /** The provider has sent nothing for as long as the prompt allows. */
  onSilence(): void;
}

/** Turns the events of one running turn into the few progress events that the hub needs, and sees when it runs away. */
export class TurnWatch {
  readonly calls = new ToolCalls();
  /** Whether a user has said no to a permission request or a question, and no model was asked since. */
  wasRefused = false;
  /** Whether a model request has gone out, and nothing has said yet how it ended. */
  awaitsReply: boolean;
  /** Set while the host keeps a request back, which is no stall. */
  isHeld = false;

  /** The permission requests and questions that are on the screen. */
  readonly #asked = new Map<string, Waiting>();
  readonly #queued: QueuedPrompt;
  readonly #clock: Clock;
  readonly #listeners: Listeners;
  readonly #stream: ReplyStream | undefined;
  readonly #spentBefore: Usage[];
  readonly #replies = new Map<string, EventOf<"reply.ended">>();
  readonly #runningTools = new Map<string, string>();
  #requests = 0;
  #retryAt = 0;
  #condition: "active" | "retrying" | "quiet" = "active";
  /** How long nothing has happened, and how long the provider has owed an answer. */
  #quietMs = 0;
  #silentMs = 0;
  #cancelTick = (): void => {};

  /** With `spent`, it watches a turn that is already under way. */
  constructor(queued: QueuedPrompt, clock: Clock, listeners: Listeners, spent?: Usage) {
    this.#queued = queued;
    this.#clock = clock;
    this.#listeners = listeners;
    this.#stream = queued.streams ? new ReplyStream(clock, listeners.tell) : undefined;
    this.#spentBefore = spent ? [spent] : [];
    this.awaitsReply = spent !== undefined;
  }

  start(): void {
    if (this.#queued.quietAfterMs) this.#tick(this.#queued.quietAfterMs);
  }

  stop(): void {
    this.#cancelTick();
    this.#stream?.flush();
  }

  noteRequest(): void {
    this.#requests += 1;
    this.#quietMs = 0;
    this.awaitsReply = true;
  }

  usage(): Required<Usage> {
    const replies = [...this.#replies.values()].map(({ usage }) => usage);
    return totalUsage([...this.#spentBefore, ...replies, { cost: 0, tokens: 0, requests: this.#requests }]);
  }

  /** What is left of the wait that the provider asked for. OpenCode keeps only a wait that a header names. */
  waitLeftMs(): number {
    return this.#retryAt - this.#clock.now();
  }

  /** Why the turn must make no further request, if it must not. */
  objection(): TurnOutcome | undefined {
    const { content, guarded, maxRequests = Infinity } = this.#queued;
    const ends = [...this.#replies.values()].map(({ end }) => end);
    if (ends.length >= maxRequests) return { kind: "looped" };
    if (ends.length - 1 - ends.findLastIndex((end) => end !== "unfinished") >= MAX_UNFINISHED_REPLIES)
      return badReply.unfinished;
    // The worker's chart counts these, and its prompt asks for the signal again as a whole.
    if (content.kind === "work" && ends.at(-1) === "truncated") return badReply.truncated;
    // A turn that is not guarded is the manager's, at work on the user's own task.
    const what = guarded ? this.calls.loop() : undefined;
    return what === undefined ? undefined : { kind: "repeated", what };
  }

  take(event: SessionEvent): void {
    switch (event.type) {
      case "retrying":
        this.#takeRetry(event);
        break;
      case "reply.started":
        this.wasRefused = false;
        break;
      case "reply.ended":
        if (!this.#replies.has(event.id)) this.#endRequest();
        this.#replies.set(event.id, event);
        break;
      case "text":
        this.#stream?.add(event.partId, event.delta);
        this.#noteActivity();
        break;
      case "tool.started":
        this.#runningTools.set(event.id, event.name);
        this.#noteActivity();
        break;
      case "tool.ended":
        this.#runningTools.delete(event.id);
        this.calls.add(event.result);
        this.#noteActivity();
        break;
      case "progress":
        this.#noteActivity();
        break;
      case "checkout.changed":
        this.#listeners.tell({ kind: "checkout_changed", files: event.files.slice(0, MAX_CHECKOUT_CHANGES) });
        break;
      case "asked":
        this.#ask(event);
        break;
      case "answered":
        this.#answer(event);
        break;
    }
  }

  #endRequest(): void {
    this.awaitsReply = false;
    this.#runningTools.clear();
  }

  #takeRetry({ failure, waitMs: ownWaitMs }: EventOf<"retrying">): void {
    const now = this.#clock.now();
    const statedMs = failure.resetAt ? Date.parse(failure.resetAt) - now : 0;
    this.#endRequest();
    // The hub ends a turn that would have to wait for longer.
    this.#retryAt = now + Math.min(statedMs, longestBackoff);
    this.#condition = "retrying";
    this.#quietMs = 0;
    // OpenCode's own timeout is no word from the provider.
    if (failure.kind !== "network") this.#silentMs = 0;
    this.#listeners.tell({ kind: "retrying", failure, waitMs: Math.max(ownWaitMs, statedMs) });
  }

  #ask({ on, requestId, what, questions }: EventOf<"asked">): void {
    const waiting = { kind: "waiting", on, requestId, what: oneLine(what, 1000), questions } as const;
    this.#asked.set(requestId, waiting);
    if (this.#asked.size === 1) this.#listeners.tell(waiting);
  }

  #answer({ requestId, refused }: EventOf<"answered">): void {
    if (!this.#asked.delete(requestId)) return;
    this.wasRefused = refused;
    this.#quietMs = 0;
    this.#listeners.tell([...this.#asked.values()][0] ?? { kind: "active" });
  }

  #noteActivity(): void {
    this.#quietMs = 0;
    this.#silentMs = 0;
    if (this.#condition !== "active" && this.#asked.size === 0) this.#listeners.tell({ kind: "active" });
    this.#condition = "active";
  }

  /** Quiet is counted in ticks and not by the clock, so that a laptop's sleep adds at most one tick. */
  #tick(limitMs: number): void {
    const tickMs = Math.min(limitMs / 4, LONGEST_TICK_MS);
    this.#cancelTick = this.#clock.after(tickMs, () => {
      const tool = [...this.#runningTools.values()].at(-1);
      if (this.#asked.size === 0 && !this.isHeld) {
        this.#quietMs += tickMs;
        if (this.awaitsReply && tool === undefined) this.#silentMs += tickMs;
      }
      if (this.#silentMs > limitMs * 2 ** (this.#queued.silences ?? 0)) return this.#listeners.onSilence();
      if (this.#quietMs > limitMs && this.#condition !== "quiet") {
        this.#condition = "quiet";
        this.#listeners.tell({ kind: "quiet", tool });
      }
      this.#tick(limitMs);
    });
  }
}

import type { Clock } from "../../contract/clock.ts";
import type { QueuedPrompt } from "../../contract/prompts.ts";
import { oneLine } from "../../contract/text.ts";
import { MAX_CHECKOUT_CHANGES, type TurnProgress } from "../../contract/turns.ts";
import { totalUsage, type Usage } from "../../contract/usage.ts";
import type { SessionEvent } from "../runtime.ts";
import { ReplyStream } from "./reply-stream.ts";

const MAX_UNFINISHED_REPLIES = 3;
const LONGEST_TICK_MS = 5000;

type Waiting = Extract<TurnProgress, { kind: "waiting" }>;
type EndedReply = Extract<SessionEvent, { type: "reply.ended" }>;

/** Turns the events of one running turn into the few progress events that the hub needs. */
export class TurnWatch {
  /** Whether a user has said no to a permission request or a question, and no model was asked since. */
  wasRefused = false;

  /** The permission requests and questions that are on the screen. */
  readonly #requests = new Map<string, Waiting>();
  readonly #queued: QueuedPrompt;
  readonly #clock: Clock;
  readonly #tell: (progress: TurnProgress) => void;
  readonly #stream: ReplyStream | undefined;
  readonly #replies = new Map<string, EndedReply>();
  readonly #runningTools = new Map<string, string>();
  #condition: "active" | "retrying" | "quiet" = "active";
  #quietMs = 0;
  #cancelTick = (): void => {};

  constructor(queued: QueuedPrompt, clock: Clock, tell: (progress: TurnProgress) => void) {
    this.#queued = queued;
    this.#clock = clock;
    this.#tell = tell;
    this.#stream = queued.streams ? new ReplyStream(clock, tell) : undefined;
  }

  start(): void {
    this.#tell({ kind: "started" });
    if (this.#queued.quietAfterMs) this.#tick(this.#queued.quietAfterMs);
  }

  stop(): void {
    this.#cancelTick();
    this.#stream?.flush();
  }

  usage(): Usage {
    return totalUsage([...this.#replies.values()].map(({ usage }) => usage));
  }

  /** True for a turn that would not end by itself. */
  isLooping(): boolean {
    const ends = [...this.#replies.values()].map(({ end }) => end);
    const latest = ends.slice(-MAX_UNFINISHED_REPLIES);
    return (
      (latest.length === MAX_UNFINISHED_REPLIES && latest.every((end) => end === "unfinished")) ||
      (ends.at(-1) === "continues" && ends.length >= (this.#queued.maxRequests ?? Infinity))
    );
  }

  take(event: SessionEvent): void {
    switch (event.type) {
      case "retrying":
        this.#condition = "retrying";
        this.#quietMs = 0;
        this.#tell({ kind: "retrying", failure: event.failure, waitMs: event.waitMs });
        break;
      case "reply.started":
        this.wasRefused = false;
        break;
      case "reply.ended":
        this.#takeReply(event);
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
        this.#noteActivity();
        break;
      case "progress":
        this.#noteActivity();
        break;
      case "checkout.changed":
        this.#tell({ kind: "checkout_changed", files: event.files.slice(0, MAX_CHECKOUT_CHANGES) });
        break;
      case "asked":
        this.#ask(event.on, event.requestId, event.what);
        break;
      case "answered":
        this.#answer(event.requestId, event.refused);
        break;
    }
  }

  #takeReply(reply: EndedReply): void {
    const isNew = !this.#replies.has(reply.id);
    this.#replies.set(reply.id, reply);
    // The last request's cost comes with the outcome, so that a budget never cuts off an answer that is paid for.
    if (isNew && reply.end === "continues") this.#tell({ kind: "usage", usage: this.usage() });
  }

  #ask(on: Waiting["on"], requestId: string, what: string): void {
    const waiting = { kind: "waiting", on, requestId, what: oneLine(what, 1000) } as const;
    this.#requests.set(requestId, waiting);
    if (this.#requests.size === 1) this.#tell(waiting);
  }

  #answer(requestId: string, refused: boolean): void {
    if (!this.#requests.delete(requestId)) return;
    this.wasRefused = refused;
    this.#quietMs = 0;
    this.#tell([...this.#requests.values()][0] ?? { kind: "active" });
  }

  #noteActivity(): void {
    this.#quietMs = 0;
    if (this.#condition !== "active" && this.#requests.size === 0) this.#tell({ kind: "active" });
    this.#condition = "active";
  }

  /** Quiet is counted in ticks and not by the clock, so that a laptop's sleep adds at most one tick. */
  #tick(limitMs: number): void {
    const tickMs = Math.min(limitMs / 4, LONGEST_TICK_MS);
    this.#cancelTick = this.#clock.after(tickMs, () => {
      if (this.#requests.size === 0) this.#quietMs += tickMs;
      if (this.#quietMs > limitMs && this.#condition !== "quiet") {
        this.#condition = "quiet";
        this.#tell({ kind: "quiet", tool: [...this.#runningTools.values()].at(-1) });
      }
      this.#tick(limitMs);
    });
  }
}

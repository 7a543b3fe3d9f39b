import type { Clock } from "../../contract/clock.ts";
import type { Letter } from "../../contract/letters.ts";
import { oneLine } from "../../contract/text.ts";
import type { TurnNews } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import type { AssistantMessage, Event } from "../../plugin/opencode/opencode.ts";
import { classifyRetryStatus } from "../failures/classify-retry-status.ts";
import { isUnfinished, usageOf } from "./read-back.ts";
import { ReplyStream } from "./reply-stream.ts";

const MAX_UNFINISHED_REPLIES = 3;
const LONGEST_TICK_MS = 5000;

type Waiting = Extract<TurnNews, { kind: "waiting" }>;

/** Turns the events of one running turn into the little news that the hub needs. */
export class TurnWatch {
  /** The permission requests and questions that are on the screen. */
  readonly requests = new Map<string, Waiting>();
  /** Whether a person has said no to one of them. */
  wasRefused = false;

  readonly #letter: Letter;
  readonly #clock: Clock;
  readonly #tell: (news: TurnNews) => void;
  readonly #stream: ReplyStream | undefined;
  readonly #replies = new Map<string, AssistantMessage>();
  readonly #runningTools = new Map<string, string>();
  #condition: "active" | "retrying" | "quiet" = "active";
  #quietMs = 0;
  #cancelTick = (): void => {};

  constructor(letter: Letter, clock: Clock, tell: (news: TurnNews) => void) {
    this.#letter = letter;
    this.#clock = clock;
    this.#tell = tell;
    this.#stream = letter.streams ? new ReplyStream(clock, tell) : undefined;
  }

  start(): void {
    this.#tell({ kind: "started" });
    if (this.#letter.quietAfterMs) this.#tick(this.#letter.quietAfterMs);
  }

  stop(): void {
    this.#cancelTick();
    this.#stream?.flush();
  }

  usage(): Usage {
    return usageOf(this.#replies.values());
  }

  /** True for a turn that would not end by itself. */
  isLooping(): boolean {
    const completed = [...this.#replies.values()].filter(({ time }) => time.completed);
    const latest = completed.slice(-MAX_UNFINISHED_REPLIES);
    const asksForMore = completed.at(-1)?.finish === "tool-calls";
    return (
      (latest.length === MAX_UNFINISHED_REPLIES && latest.every(isUnfinished)) ||
      (asksForMore && completed.length >= (this.#letter.maxRequests ?? Infinity))
    );
  }

  take(event: Event): void {
    this.#stream?.take(event);
    switch (event.type) {
      case "session.status": {
        const { status } = event.properties;
        if (status.type !== "retry") return;
        const now = this.#clock.now();
        const failure = classifyRetryStatus(status, [...this.#replies.values()].at(-1)?.providerID, now);
        this.#condition = "retrying";
        this.#quietMs = 0;
        this.#tell({ kind: "retrying", failure, waitMs: Math.max(0, status.next - now) });
        return;
      }
      case "message.updated":
        if (event.properties.info.role === "assistant") this.#takeReply(event.properties.info);
        return;
      case "message.part.updated": {
        const { part } = event.properties;
        if (part.type === "tool" && part.state.status === "running")
          this.#runningTools.set(part.id, part.tool);
        else this.#runningTools.delete(part.id);
        this.#noteActivity();
        return;
      }
      case "message.part.delta":
        this.#noteActivity();
        return;
      case "permission.asked": {
        const { id, permission, patterns } = event.properties;
        this.#ask("permission", id, `${permission}: ${patterns.join(", ")}`);
        return;
      }
      case "question.asked":
        this.#ask(
          "question",
          event.properties.id,
          event.properties.questions.map(({ question }) => question).join(" "),
        );
        return;
      case "permission.replied":
        this.#answer(event.properties.requestID, event.properties.reply === "reject");
        return;
      case "question.replied":
      case "question.rejected":
        this.#answer(event.properties.requestID, event.type === "question.rejected");
        return;
    }
  }

  #takeReply(info: AssistantMessage): void {
    const completesNow = info.time.completed && !this.#replies.get(info.id)?.time.completed;
    this.#replies.set(info.id, info);
    // The last request's cost comes with the outcome, so that a budget never cuts off an answer that is paid for.
    if (completesNow && info.finish === "tool-calls") this.#tell({ kind: "usage", usage: this.usage() });
  }

  #ask(on: Waiting["on"], requestId: string, what: string): void {
    const waiting = { kind: "waiting", on, requestId, what: oneLine(what, 1000) } as const;
    this.requests.set(requestId, waiting);
    if (this.requests.size === 1) this.#tell(waiting);
  }

  #answer(requestId: string, refused: boolean): void {
    if (!this.requests.delete(requestId)) return;
    this.wasRefused = refused;
    this.#quietMs = 0;
    this.#tell([...this.requests.values()][0] ?? { kind: "active" });
  }

  #noteActivity(): void {
    this.#quietMs = 0;
    if (this.#condition !== "active" && this.requests.size === 0) this.#tell({ kind: "active" });
    this.#condition = "active";
  }

  /** Quiet is counted in ticks and not by the clock, so that a laptop's sleep adds at most one tick. */
  #tick(limitMs: number): void {
    const tickMs = Math.min(limitMs / 4, LONGEST_TICK_MS);
    this.#cancelTick = this.#clock.after(tickMs, () => {
      if (this.requests.size === 0) this.#quietMs += tickMs;
      if (this.#quietMs > limitMs && this.#condition !== "quiet") {
        this.#condition = "quiet";
        this.#tell({ kind: "quiet", tool: [...this.#runningTools.values()].at(-1) });
      }
      this.#tick(limitMs);
    });
  }
}

import type { Clock } from "../../contract/clock.ts";
import type { TurnNews } from "../../contract/turns.ts";
import type { Event } from "../../plugin/opencode/opencode.ts";

/** Each piece is a commit in the hub, so tokens are gathered for this long. */
const GATHER_MS = 100;

/** Passes on a reply's text as it comes, without its reasoning or a compaction's summary. */
export class ReplyStream {
  readonly #clock: Clock;
  readonly #tell: (news: TurnNews) => void;
  readonly #replies = new Set<string>();
  readonly #textParts = new Set<string>();
  #lastPart: string | undefined;
  #sent = 0;
  #gathered = "";
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, tell: (news: TurnNews) => void) {
    this.#clock = clock;
    this.#tell = tell;
  }

  take(event: Event): void {
    if (event.type === "message.updated") {
      const { info } = event.properties;
      if (info.role === "assistant" && !info.summary) this.#replies.add(info.id);
    } else if (event.type === "message.part.updated") {
      const { part } = event.properties;
      if (part.type === "text" && this.#replies.has(part.messageID)) this.#textParts.add(part.id);
    } else if (event.type === "message.part.delta" && this.#textParts.has(event.properties.partID)) {
      const { partID, delta } = event.properties;
      this.#gathered += this.#lastPart && this.#lastPart !== partID ? `\n\n${delta}` : delta;
      this.#lastPart = partID;
      this.#cancel ??= this.#clock.after(GATHER_MS, () => this.flush());
    }
  }

  flush(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    if (this.#gathered) this.#tell({ kind: "text", offset: this.#sent, text: this.#gathered });
    this.#sent += this.#gathered.length;
    this.#gathered = "";
  }
}

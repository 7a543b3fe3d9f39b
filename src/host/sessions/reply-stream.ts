import type { Clock } from "../../contract/clock.ts";
import type { TurnProgress } from "../../contract/turns.ts";

/** Each piece is a commit in the hub, so tokens are gathered for this long. */
const GATHER_MS = 100;

/** Passes on a reply's text as it comes. */
export class ReplyStream {
  readonly #clock: Clock;
  readonly #tell: (progress: TurnProgress) => void;
  #lastPart: string | undefined;
  #sent = 0;
  #gathered = "";
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, tell: (progress: TurnProgress) => void) {
    this.#clock = clock;
    this.#tell = tell;
  }

  add(partId: string, delta: string): void {
    this.#gathered += this.#lastPart && this.#lastPart !== partId ? `\n\n${delta}` : delta;
    this.#lastPart = partId;
    this.#cancel ??= this.#clock.after(GATHER_MS, () => this.flush());
  }

  flush(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    if (this.#gathered) this.#tell({ kind: "text", offset: this.#sent, text: this.#gathered });
    this.#sent += this.#gathered.length;
    this.#gathered = "";
  }
}

import type { Clock } from "../../src/contract/clock.ts";

/** Virtual time. Nothing happens in the simulation but through `step`, one callback at a time. */
export class Timeline {
  /** What timers count. The wall clock is ahead of it by the time that the machine has slept. */
  elapsed = 0;
  #epoch: number;
  /** The earliest last. */
  readonly #due: { at: number; callback?: () => void }[] = [];

  constructor(epoch: number) {
    this.#epoch = epoch;
  }

  now() {
    return this.#epoch + this.elapsed;
  }

  suspend(ms: number) {
    this.#epoch += ms;
  }

  after(ms: number, callback: () => void) {
    const entry = { at: this.elapsed + ms, callback };
    this.#due.splice(this.#due.findLastIndex(({ at }) => at > entry.at) + 1, 0, entry);
    return () => {
      entry.callback = undefined;
    };
  }

  /** False when nothing will ever happen again. */
  step() {
    let next = this.#due.pop();
    while (next && !next.callback) next = this.#due.pop();
    if (!next) return false;
    this.elapsed = next.at;
    next.callback();
    return true;
  }
}

/** One process's clock. Once it has ended no timer of it fires, so its code stops where it stands, as after `kill -9`. */
export class Life implements Clock {
  isAlive = true;
  readonly #timeline: Timeline;
  readonly #mourners = new Set<() => void>();

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  now = () => this.#timeline.now();

  after = (ms: number, callback: () => void) => this.#timeline.after(ms, () => this.isAlive && callback());

  sleep = (ms: number) => new Promise<void>((resolve) => this.after(ms, resolve));

  /** Returns the function that stops listening. */
  onEnd(listener: () => void) {
    if (this.isAlive) this.#mourners.add(listener);
    else listener();
    return () => this.#mourners.delete(listener);
  }

  end() {
    if (!this.isAlive) return;
    this.isAlive = false;
    for (const listener of this.#mourners) listener();
  }
}

export const never = () => new Promise<never>(() => {});

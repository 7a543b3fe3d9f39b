/** A clock that moves only when it is told to. */
export class ManualClock {
  #now = Date.parse("2030-01-01T00:00:00Z");
  #timers = new Set();

  now() {
    return this.#now;
  }

  after(ms, callback) {
    const timer = { dueAt: this.#now + ms, callback };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  /** Jumps ahead, as after a sleep, and calls back what has come due. */
  advance(ms) {
    this.#now += ms;
    for (const timer of [...this.#timers])
      if (timer.dueAt <= this.#now && this.#timers.delete(timer)) timer.callback();
  }
}

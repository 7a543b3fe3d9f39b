/** Bounds how many runs work at once. A run that wants its slot back comes before any new one. */
export class Slots {
  readonly limit: number;
  #taken = 0;
  readonly #waiting = new Set<() => void>();
  readonly #onChange: () => void;

  constructor(limit: number, onChange: () => void) {
    this.limit = limit;
    this.#onChange = onChange;
  }

  get free(): number {
    return this.limit - this.#taken;
  }

  /** A slot for a new run, if one is free. */
  tryTake(): Slot | undefined {
    if (this.free === 0) return undefined;
    let isTaken = true;
    this.#count(1);
    return {
      get isTaken() {
        return isTaken;
      },
      release: () => {
        if (!isTaken) return;
        isTaken = false;
        const [next] = this.#waiting;
        if (next) next();
        this.#count(next ? 0 : -1);
      },
      take: async (signal) => {
        if (isTaken) return;
        if (this.free > 0) this.#count(1);
        else await this.#handedOver(signal);
        isTaken = true;
      },
    };
  }

  #count(more: number): void {
    this.#taken += more;
    this.#onChange();
  }

  #handedOver(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const receive = (): void => {
        this.#waiting.delete(receive);
        signal.removeEventListener("abort", giveUp);
        resolve();
      };
      const giveUp = (): void => {
        this.#waiting.delete(receive);
        reject(signal.reason);
      };
      this.#waiting.add(receive);
      signal.addEventListener("abort", giveUp, { once: true });
    });
  }
}

export interface Slot {
  readonly isTaken: boolean;
  release(): void;
  /** Waits for a free one. Rejects if `signal` aborts first. */
  take(signal: AbortSignal): Promise<void>;
}

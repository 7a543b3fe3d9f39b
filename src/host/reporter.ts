import { type Clock, sleep } from "../contract/clock.ts";
import type { HostEvent } from "../contract/host-events.ts";
import type { Call } from "../contract/operations/index.ts";

const LARGEST_REPORT_BYTES = 2 * 1024 * 1024;
const LONGEST_PAUSE_MS = 30_000;

/** Sends a host's events to the hub in order, and again until the hub has committed them. */
export class Reporter {
  readonly #hostId: string;
  readonly #call: Call;
  readonly #clock: Clock;
  readonly #unsent: HostEvent[] = [];
  #acknowledged = 0;
  #sending: Promise<void> | undefined;
  #isOpen = false;
  #hurry = (): void => {};

  constructor(hostId: string, call: Call, clock: Clock) {
    this.#hostId = hostId;
    this.#call = call;
    this.#clock = clock;
  }

  report(event: HostEvent): void {
    this.#unsent.push(event);
    this.#send();
  }

  /** The hub knows this host now, or again. */
  open(): void {
    this.#isOpen = true;
    this.#hurry();
    this.#send();
  }

  /** Resolves when the hub has all that was reported, or after `patienceMs`. */
  async flushed(patienceMs: number): Promise<void> {
    if (this.#sending) await Promise.race([this.#sending, sleep(this.#clock, patienceMs)]);
  }

  #send(): void {
    if (this.#isOpen && this.#unsent.length > 0) this.#sending ??= this.#drain();
  }

  async #drain(): Promise<void> {
    let pauseMs = 0;
    do {
      const events = this.#nextReport();
      try {
        await this.#call(
          "host_report",
          { first: this.#acknowledged, facts: events },
          { as: "host", hostId: this.#hostId },
        );
        this.#acknowledged += this.#unsent.splice(0, events.length).length;
        pauseMs = 0;
      } catch {
        pauseMs = Math.min(pauseMs * 2 || 250, LONGEST_PAUSE_MS);
        await new Promise<void>((resolve) => {
          this.#hurry = resolve;
          this.#clock.after(pauseMs, resolve);
        });
      }
    } while (this.#unsent.length > 0);
    this.#sending = undefined;
  }

  #nextReport(): HostEvent[] {
    let bytes = 0;
    const tooMany = this.#unsent.findIndex((event, index) => {
      bytes += JSON.stringify(event).length;
      return index > 0 && bytes > LARGEST_REPORT_BYTES;
    });
    return this.#unsent.slice(0, tooMany < 0 ? undefined : tooMany);
  }
}

import { type Clock, sleep } from "../contract/clock.ts";
import { RelayError } from "../contract/errors.ts";
import type { HostEvent } from "../contract/host-events.ts";
import type { Call } from "../contract/operations/index.ts";

const LARGEST_REPORT_BYTES = 2 * 1024 * 1024;
const LONGEST_PAUSE_MS = 30_000;

/** Neither may throw. */
interface Listeners {
  /** The hub has halted this effect, perhaps because of what was just reported. */
  onHalted(key: string): void;
  /** The hub cannot write to its disk. Fires once until a report gets through again. */
  onStorageError(message: string): void;
}

/** Sends a host's events to the hub in order, and again until the hub has committed them. */
export class Reporter {
  readonly #hostId: string;
  readonly #call: Call;
  readonly #clock: Clock;
  readonly #listeners: Listeners;
  readonly #afterReport = new Set<() => void>();
  readonly #unsent: HostEvent[] = [];
  #acknowledged = 0;
  #sending: Promise<void> | undefined;
  #isOpen = false;
  #hurry = (): void => {};

  constructor(hostId: string, call: Call, clock: Clock, listeners: Listeners) {
    this.#listeners = listeners;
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

  /** Resolves when the hub has all that was reported until now, however long that takes. */
  async committed(): Promise<void> {
    const count = this.#acknowledged + this.#unsent.length;
    while (this.#acknowledged < count) await new Promise<void>((resolve) => this.#afterReport.add(resolve));
  }

  /** Resolves when the hub has all that was reported, or after `timeoutMs`. */
  async flushed(timeoutMs: number): Promise<void> {
    if (this.#sending) await Promise.race([this.#sending, sleep(this.#clock, timeoutMs)]);
  }

  #send(): void {
    if (this.#isOpen && this.#unsent.length > 0) this.#sending ??= this.#drain();
  }

  async #drain(): Promise<void> {
    let pauseMs = 0;
    let hasWarned = false;
    do {
      const events = this.#nextReport();
      try {
        const answer = await this.#call(
          "host_report",
          { first: this.#acknowledged, facts: events },
          { as: "host", hostId: this.#hostId },
        );
        this.#acknowledged += this.#unsent.splice(0, events.length).length;
        for (const key of answer.halted) this.#listeners.onHalted(key);
        for (const resolve of this.#afterReport) resolve();
        this.#afterReport.clear();
        pauseMs = 0;
        hasWarned = false;
      } catch (error) {
        if (error instanceof RelayError && error.code === "STORAGE_FAILED" && !hasWarned) {
          hasWarned = true;
          this.#listeners.onStorageError(error.message);
        }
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

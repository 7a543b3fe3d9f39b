import type { Clock } from "../../contract/clock.ts";
import type { SessionEvent } from "../runtime.ts";

/** How long a user's prompt may take to make its session busy. */
const PROMPT_GRACE_MS = 5000;

export type ActivityEvent = SessionEvent | { type: "settled"; stoppedByUser: boolean };

interface Busy {
  stoppedByUser: boolean;
  cancelGrace?: () => void;
}

/** Which sessions of this process are in a turn. Only a settled session may be prompted. */
export class Activity {
  readonly #clock: Clock;
  readonly #busy = new Map<string, Busy>();
  readonly #listeners = new Map<string, Set<(event: ActivityEvent) => void>>();
  readonly #gates = new Map<string, () => Promise<void>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  isSettled(sessionID: string): boolean {
    return !this.#busy.has(sessionID);
  }

  busySessions(): string[] {
    return [...this.#busy.keys()];
  }

  /** Returns the function that stops listening. */
  listen(sessionID: string, listener: (event: ActivityEvent) => void): () => void {
    const listeners = this.#listeners.get(sessionID) ?? new Set();
    this.#listeners.set(sessionID, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (this.#listeners.get(sessionID)?.size === 0) this.#listeners.delete(sessionID);
    };
  }

  /** Has each of the session's model requests wait for `gate`, which must not reject. Returns the function that ends this. */
  guard(sessionID: string, gate: () => Promise<void>): () => void {
    this.#gates.set(sessionID, gate);
    return () => void (this.#gates.get(sessionID) === gate && this.#gates.delete(sessionID));
  }

  /** Resolves when the session may make a model request, or its turn has been aborted. Only the relay's turns wait. */
  async admit(sessionID: string): Promise<void> {
    await this.#gates.get(sessionID)?.();
  }

  /** Also resolves when `signal` aborts. */
  whenSettled(sessionID: string, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (this.isSettled(sessionID) || signal?.aborted) return resolve();
      const finish = (): void => {
        stop();
        signal?.removeEventListener("abort", finish);
        resolve();
      };
      const stop = this.listen(sessionID, () => this.isSettled(sessionID) && finish());
      signal?.addEventListener("abort", finish);
    });
  }

  take(sessionID: string, event: SessionEvent): void {
    if (event.type === "busy") this.#markBusy(sessionID);
    if (event.type === "dropped") this.#forget(sessionID);
    // The session counts as busy before the runtime says so.
    if (event.type === "prompted" && this.isSettled(sessionID)) {
      this.#markBusy(sessionID);
      this.#settle(sessionID, PROMPT_GRACE_MS, false);
    }
    this.#tell(sessionID, event);
    if (event.type === "deleted") this.#settle(sessionID, 0, false);
    if (event.type === "idle") this.#settle(sessionID, event.graceMs, event.stoppedByUser);
  }

  #markBusy(sessionID: string): void {
    this.#forget(sessionID);
    this.#busy.set(sessionID, { stoppedByUser: false });
  }

  #forget(sessionID: string): void {
    this.#busy.get(sessionID)?.cancelGrace?.();
    this.#busy.delete(sessionID);
  }

  #settle(sessionID: string, graceMs: number, stoppedByUser: boolean): void {
    const busy = this.#busy.get(sessionID);
    if (!busy) return;
    busy.cancelGrace?.();
    busy.stoppedByUser ||= stoppedByUser;
    const settle = (): void => {
      this.#busy.delete(sessionID);
      this.#tell(sessionID, { type: "settled", stoppedByUser: busy.stoppedByUser });
    };
    if (graceMs === 0) settle();
    else busy.cancelGrace = this.#clock.after(graceMs, settle);
  }

  #tell(sessionID: string, event: ActivityEvent): void {
    for (const listener of [...(this.#listeners.get(sessionID) ?? [])]) listener(event);
  }
}

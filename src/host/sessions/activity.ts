import type { Clock } from "../../contract/clock.ts";
import type { Event } from "../../plugin/opencode/opencode.ts";

/** How long to wait for a second idle that may never come, or for a person's prompt to make its session busy. */
const GRACE_MS = 5000;

/** What happens in a session: OpenCode's own events, and what the relay makes of them. */
export type Happening =
  | Event
  | { type: "settled" }
  | { type: "person.typed" }
  /** OpenCode is quitting, or reloading the session's directory. Its turn is aborted with no event. */
  | { type: "instance.disposed" };

interface Busy {
  directory: string;
  /** Assistant messages that have begun and are not complete. */
  unfinished: Set<string>;
  cancelGrace?: () => void;
}

/** Which sessions of this process are in a turn. Only a settled session may be prompted. */
export class Activity {
  readonly #clock: Clock;
  readonly #busy = new Map<string, Busy>();
  readonly #listeners = new Map<string, Set<(happening: Happening) => void>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  isSettled(sessionID: string): boolean {
    return !this.#busy.has(sessionID);
  }

  /** Returns the function that stops listening. */
  listen(sessionID: string, listener: (happening: Happening) => void): () => void {
    const listeners = this.#listeners.get(sessionID) ?? new Set();
    this.#listeners.set(sessionID, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (this.#listeners.get(sessionID)?.size === 0) this.#listeners.delete(sessionID);
    };
  }

  /** Also resolves when `signal` aborts. */
  whenSettled(sessionID: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (this.isSettled(sessionID) || signal.aborted) return resolve();
      const finish = (): void => {
        stop();
        signal.removeEventListener("abort", finish);
        resolve();
      };
      const stop = this.listen(sessionID, () => this.isSettled(sessionID) && finish());
      signal.addEventListener("abort", finish);
    });
  }

  take(event: Event, directory: string): void {
    const sessionID = sessionOf(event);
    if (!sessionID) return;
    const busy = this.#busy.get(sessionID);
    if (event.type === "session.status" && event.properties.status.type !== "idle") {
      this.#markBusy(sessionID, directory).cancelGrace?.();
    } else if (event.type === "message.updated" && event.properties.info.role === "assistant") {
      const { id, time } = event.properties.info;
      if (time.completed) busy?.unfinished.delete(id);
      else busy?.unfinished.add(id);
    }
    this.#tell(sessionID, event);

    if (event.type === "session.deleted") this.#settle(sessionID);
    if (event.type !== "session.idle" || !busy) return;
    // A failed turn idles twice, with its last message completed in between. A prompt sent on the first never runs.
    if (busy.unfinished.size === 0) this.#settle(sessionID);
    else this.#settleLater(sessionID, busy);
  }

  /** Somebody else's prompt is on its way in. The session counts as busy before OpenCode says so. */
  notePrompt(sessionID: string, directory: string, byPerson: boolean): void {
    if (this.isSettled(sessionID)) this.#settleLater(sessionID, this.#markBusy(sessionID, directory));
    if (byPerson) this.#tell(sessionID, { type: "person.typed" });
  }

  noteDisposal(directory: string): void {
    for (const [sessionID, busy] of this.#busy) {
      if (busy.directory !== directory) continue;
      busy.cancelGrace?.();
      this.#busy.delete(sessionID);
      this.#tell(sessionID, { type: "instance.disposed" });
    }
  }

  #markBusy(sessionID: string, directory: string): Busy {
    const busy = this.#busy.get(sessionID) ?? { directory, unfinished: new Set() };
    this.#busy.set(sessionID, busy);
    return busy;
  }

  #settleLater(sessionID: string, busy: Busy): void {
    busy.cancelGrace?.();
    busy.cancelGrace = this.#clock.after(GRACE_MS, () => this.#settle(sessionID));
  }

  #settle(sessionID: string): void {
    this.#busy.get(sessionID)?.cancelGrace?.();
    if (this.#busy.delete(sessionID)) this.#tell(sessionID, { type: "settled" });
  }

  #tell(sessionID: string, happening: Happening): void {
    for (const listener of [...(this.#listeners.get(sessionID) ?? [])]) listener(happening);
  }
}

function sessionOf({ properties }: Event): string | undefined {
  return "sessionID" in properties && typeof properties.sessionID === "string"
    ? properties.sessionID
    : undefined;
}

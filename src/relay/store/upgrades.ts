import { toFormat2 } from "./format-2/upgrade.ts";

export interface StoredEvent {
  type: string;
  data: Record<string, unknown>;
}

export interface StoredEffect {
  type: string;
  input: unknown;
}

/**
 * Takes what was stored in one format to the next. Each function is pure and returns its argument if that needs
 * no change. It runs whenever an older row is read, and must not import a chart, since charts change.
 */
export interface Upgrade {
  /** Gets XState's persisted snapshot, of the present or of any past position. It must keep the effect keys in it. */
  snapshot?(snapshot: unknown, machine: string): unknown;
  /** For code that acts on a journal entry. Users see the entry as it was written. */
  event?(event: StoredEvent, machine: string): StoredEvent;
  /** For an effect in the outbox. Its key stays, so that a host finds what an earlier attempt did. */
  effect?(effect: StoredEffect): StoredEffect;
  /** Gets and returns the type of the event that a timer sends. Its name stays, since a chart cancels it by name. */
  timer?(event: string, machine: string): string;
}

/** The one place for upgrades, oldest first. A release adds at most one: see docs/contributing.md. */
export const upgrades: readonly Upgrade[] = [toFormat2];

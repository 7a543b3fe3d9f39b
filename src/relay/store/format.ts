import { type StoredEffect, type StoredEvent, type Upgrade, upgrades } from "./upgrades.ts";

/** Each row carries the format that it was written in, and the database the highest that any of them may have. */
export const FORMAT = upgrades.length + 1;

// Each function takes a value from the format of its row to the current one, and throws if that format is newer.

export function upgradeSnapshot(snapshot: unknown, format: number, machine: string): unknown {
  return upgradesFrom(format).reduce(
    (value, upgrade) => upgrade.snapshot?.(value, machine) ?? value,
    snapshot,
  );
}

export function upgradeEvent(event: StoredEvent, format: number, machine: string): StoredEvent {
  return upgradesFrom(format).reduce((value, upgrade) => upgrade.event?.(value, machine) ?? value, event);
}

export function upgradeEffect(effect: StoredEffect, format: number): StoredEffect {
  return upgradesFrom(format).reduce((value, upgrade) => upgrade.effect?.(value) ?? value, effect);
}

export function upgradeTimer(event: string, format: number, machine: string): string {
  return upgradesFrom(format).reduce((value, upgrade) => upgrade.timer?.(value, machine) ?? value, event);
}

function upgradesFrom(format: number): readonly Upgrade[] {
  if (format > FORMAT) throw new Error(`Format ${format} is newer than this version knows.`);
  return upgrades.slice(format - 1);
}

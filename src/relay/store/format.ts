interface Upgrade {
  snapshot?(machine: string, snapshot: unknown): unknown;
  event?(type: string, data: unknown): unknown;
}

/** The one place for upgrades. Add one when what snapshots or journal events hold changes. The first takes format 1 to 2. */
const upgrades: readonly Upgrade[] = [];

/** Each row carries the format that it was written in, and the database the highest that any of them may have. */
export const FORMAT = upgrades.length + 1;

export function readSnapshot(row: { machine: string; format: number; snapshot: string }): unknown {
  return upgradesFrom(row.format).reduce<unknown>(
    (value, upgrade) => upgrade.snapshot?.(row.machine, value) ?? value,
    JSON.parse(row.snapshot),
  );
}

export function readEventData(row: { type: string; format: number; data: string }): Record<string, unknown> {
  const data = upgradesFrom(row.format).reduce<unknown>(
    (value, upgrade) => upgrade.event?.(row.type, value) ?? value,
    JSON.parse(row.data),
  );
  return data as Record<string, unknown>;
}

function upgradesFrom(format: number): readonly Upgrade[] {
  if (format > FORMAT) throw new Error(`Format ${format} is newer than this version knows.`);
  return upgrades.slice(format - 1);
}

import type { Store } from "../../../src/relay/store/store.ts";

/** Leaves the rows as a migrated database of 0.1.0 has them: in format 1, and with no patches. */
export async function downgradeToFirstFormat(db: Store["db"]) {
  const data = { format: 1 };
  for (const table of [db.actor, db.effect, db.timer]) await table.updateMany({ data });
  await db.journalEntry.updateMany({
    data: { ...data, snapshotFormat: null, patch: null, snapshot: null, checksum: null },
  });
}

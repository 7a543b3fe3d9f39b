import type { AnyMachineSnapshot } from "xstate";
import type { JournalEntry as Row } from "../../../prisma/generated/client.ts";
import { dotted } from "../../contract/states.ts";
import { FORMAT } from "../store/format.ts";
import { type Change, changingKinds, checksumOf, FORMAT_WITHOUT_PATCHES, recordChange } from "./changes.ts";
import type { Engine } from "./engine.ts";
import { rowsOf, upgradedEntryOf } from "./journal.ts";
import type { ActorIdentity, StoredForm } from "./snapshots.ts";
import { unrestricted } from "./tables.ts";
import { replayEntry } from "./transitions.ts";

const notRebuilt: Change = { snapshotFormat: FORMAT, patch: null, snapshot: null };

/**
 * Gives patches to the entries that 0.1.0 wrote for an actor, by replaying them through the current chart. From
 * the first entry that does not lead to its stored state value, they are marked as having no snapshot.
 */
export async function rebuildPast(engine: Engine, actor: ActorIdentity): Promise<void> {
  const updates: (Change & Pick<Row, "seq" | "checksum">)[] = [];
  let snapshot: AnyMachineSnapshot | undefined;
  let stored: StoredForm | undefined;
  const filter = { format: FORMAT_WITHOUT_PATCHES, kind: { in: changingKinds } };
  for await (const row of rowsOf(engine, actor, filter)) {
    const hasFailed = updates.length > 0 && !snapshot;
    snapshot = hasFailed ? undefined : replayChecked(engine, actor.machine, snapshot, row);
    const recorded = snapshot && recordChange(stored, snapshot);
    const change = recorded?.change ?? notRebuilt;
    stored = recorded?.stored;
    updates.push({ ...change, seq: row.seq, checksum: checksumOf({ ...row, ...change }) });
  }
  // One statement: a crash leaves all of the actor's entries rebuilt or none, and a long journal is written
  // without a pause that runs would notice. Of two readers that rebuild at once, the first one wins.
  await unrestricted(engine.store).transaction(
    (db) => db.$executeRaw`
      UPDATE JournalEntry
      SET snapshotFormat = value ->> 'snapshotFormat', patch = value ->> 'patch',
          snapshot = value ->> 'snapshot', checksum = value ->> 'checksum'
      FROM json_each(${JSON.stringify(updates)})
      WHERE JournalEntry.rowid = (
          SELECT rowid FROM JournalEntry WHERE stream = ${actor.stream} AND seq = value ->> 'seq'
        ) AND format = ${FORMAT_WITHOUT_PATCHES} AND snapshotFormat IS NULL`,
  );
}

/** Undefined if the current chart cannot take the entry, or goes to another state than the stored one. */
function replayChecked(
  { charts }: Engine,
  machine: string,
  before: AnyMachineSnapshot | undefined,
  row: Row,
): AnyMachineSnapshot | undefined {
  try {
    const after = replayEntry(charts, machine, before, upgradedEntryOf(row, machine));
    return dotted(after.value) === row.state ? after : undefined;
  } catch {
    return undefined;
  }
}

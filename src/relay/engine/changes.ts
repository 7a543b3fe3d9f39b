import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { AnyMachineSnapshot, StateValue } from "xstate";
import type { JournalEntry as Row } from "../../../prisma/generated/client.ts";
import { dotted } from "../../contract/states.ts";
import { FORMAT } from "../store/format.ts";
import { applyPatch, createPatch } from "./json-patch.ts";
import { type StoredForm, serialize } from "./snapshots.ts";

// How a journal entry stores the change of its actor's snapshot, and how that is read back.

/** A whole snapshot is stored once the patches since the last one cost this many times its size. */
const PATCHES_PER_SNAPSHOT = 8;
/** What reading one more row costs, in characters, so that tiny patches add up too. */
const ROW_COST = 100;

/** The format of 0.1.0, whose entries have an event and a state value, but no patch and no checksum. */
export const FORMAT_WITHOUT_PATCHES = 1;

/** The kinds of entry that changed their actor. */
export const changingKinds = ["created", "event"];

export type Change = Pick<Row, "snapshotFormat" | "patch" | "snapshot">;

export const noChange: Change = { snapshotFormat: null, patch: null, snapshot: null };

/** XState's persisted snapshot, parsed. */
export interface PlainSnapshot {
  value: StateValue;
  context: unknown;
}

/** The columns for the entry that led to `snapshot`, and the form that the next entry's patch starts from. */
export function recordChange(
  before: StoredForm | undefined,
  snapshot: AnyMachineSnapshot,
): { change: Change; stored: StoredForm } {
  const json = serialize(snapshot);
  // No patch leads from one format to another, so the first entry after an upgrade has only a whole snapshot.
  const patch = (before?.format === FORMAT ? createPatch(before.json, json) : undefined) ?? null;
  const patchCost = before && patch ? before.patchCost + patch.length + ROW_COST : Infinity;
  const isWhole = patchCost > json.length * PATCHES_PER_SNAPSHOT;
  return {
    // The patch stays beside a whole snapshot, so that `verify` can hold the earlier entries against it.
    change: { snapshotFormat: FORMAT, patch, snapshot: isWhole ? json : null },
    stored: { json, format: FORMAT, patchCost: isWhole ? 0 : patchCost },
  };
}

/**
 * The snapshot after an entry that changed its actor, or undefined if the entry stores none. It uses up `before`.
 * Throws if the entry does not fit it.
 */
export function applyChange(before: PlainSnapshot | undefined, row: Row): PlainSnapshot | undefined {
  const whole: PlainSnapshot | undefined = row.snapshot === null ? undefined : JSON.parse(row.snapshot);
  const patched = row.patch === null ? undefined : before;
  if (patched && row.patch) applyPatch(patched, row.patch);
  if (patched && whole && !isDeepStrictEqual(patched, whole)) {
    throw new Error("the patches up to it give another snapshot than the one that it holds");
  }
  const after = whole ?? patched;
  if (!after && row.patch !== null) throw new Error("its patch has no snapshot to start from");
  if (after && dotted(after.value) !== row.state) throw new Error("its snapshot is not in its state");
  return after;
}

/** Finds accidental damage. It is no signature: whoever can write the database can write this too. */
export function checksumOf(row: Omit<Row, "checksum">): number {
  const { seq, kind, type, format, state, at, snapshotFormat } = row;
  return createHash("sha256")
    .update(JSON.stringify([seq, kind, type, format, state, at, snapshotFormat]))
    .update(`${row.data}\n${row.patch}\n${row.snapshot}`)
    .digest()
    .readInt32BE();
}

/** Throws if the entry is not as it was written. */
export function checkEntry(row: Row): void {
  const hasNoChecksum = row.format === FORMAT_WITHOUT_PATCHES && row.snapshotFormat === null;
  if (!hasNoChecksum && row.checksum !== checksumOf(row)) throw new Error("its checksum does not match");
  if (row.format === FORMAT_WITHOUT_PATCHES) JSON.parse(row.data);
}

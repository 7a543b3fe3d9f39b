import { upgradeEffect } from "../store/format.ts";
import { type Source, tablesAsWritten, tablesOf } from "./tables.ts";
import type { Transaction } from "./transaction.ts";
import type { PendingEffect } from "./writes.ts";

// The outbox holds each effect until its outcome is committed.

/** Oldest first and in the current format. Without a filter, all of them. */
export async function readOutbox(
  source: Source,
  { subjects, keys }: { subjects?: string[]; keys?: string[] },
): Promise<(PendingEffect & { heldBy: string | null })[]> {
  const where = { subject: { in: subjects }, key: { in: keys } };
  const rows = await (await tablesOf(source)).effect.findMany({ where, orderBy: { position: "asc" } });
  return rows.map(({ data, format, ...row }) => ({
    ...row,
    effect: upgradeEffect(JSON.parse(data), format),
  }));
}

/** The sessions and runs for which a host has an effect to execute. */
export async function subjectsWithEffects(source: Source): Promise<string[]> {
  const rows = await (await tablesOf(source)).effect.findMany({
    select: { subject: true },
    distinct: "subject",
  });
  return rows.map(({ subject }) => subject);
}

export async function hasEffects(source: Source, subjects: string[]): Promise<boolean> {
  return (await (await tablesOf(source)).effect.count({ where: { subject: { in: subjects } } })) > 0;
}

/** The keys of those effects that their actors have halted. */
export async function haltedAmong(source: Source, keys: string[]): Promise<string[]> {
  const where = { key: { in: keys }, halted: true };
  const rows = await (await tablesOf(source)).effect.findMany({ where, select: { key: true } });
  return rows.map(({ key }) => key);
}

/** Leaves a subject's effects with the host that may have begun them. Those that are not written yet go to its next owner. */
export async function holdEffects(tx: Transaction, subject: string, hostId: string): Promise<void> {
  await tablesAsWritten(tx).effect.updateMany({ where: { subject, heldBy: null }, data: { heldBy: hostId } });
}

/** Gives the effects that a host held back to the owners of their subjects. Returns their keys. */
export async function releaseEffects(tx: Transaction, hostId: string): Promise<string[]> {
  const { effect } = tablesAsWritten(tx);
  const held = await effect.findMany({ where: { heldBy: hostId }, select: { key: true } });
  await effect.updateMany({ where: { heldBy: hostId }, data: { heldBy: null } });
  return held.map(({ key }) => key);
}

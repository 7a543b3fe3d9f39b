import type { Prisma } from "../../../prisma/generated/client.ts";
import type { Store, UnrestrictedStore } from "../store/store.ts";
import type { Transaction } from "./transaction.ts";

// The only way to the tables of actors, the journal, the outbox and timers. The linter keeps `@package` in this folder.

/** The engine for what is committed, or a transaction for what it has done so far. */
export type Source = { readonly store: Store } | Transaction;

/** @package */
export function unrestricted(store: Store): UnrestrictedStore {
  return store as UnrestrictedStore;
}

/**
 * A transaction's tables, without the rows that it has yet to write.
 * @package
 */
export function tablesAsWritten({ db }: Transaction): Prisma.TransactionClient {
  return db as Prisma.TransactionClient;
}

/** @package */
export async function tablesOf(source: Source): Promise<Prisma.TransactionClient> {
  if ("store" in source) return unrestricted(source.store).db;
  await source.flush();
  return tablesAsWritten(source);
}

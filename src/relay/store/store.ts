import pLimit from "p-limit";
import { type Prisma, PrismaClient } from "../../../prisma/generated/client.ts";
import { CarriedError, SingleConnectionAdapter } from "./adapter.ts";
import { busyTimeoutMs, type Connection, connect, disconnect, inMemory } from "./connection.ts";
import { storageError } from "./errors.ts";
import { inspect } from "./inspection.ts";
import { type Migration, readMigrations, upgradeDatabase } from "./migrations.ts";
import { type PreparedWrites, preparedWrites, type Table } from "./prepared.ts";
import { type CountTasks, taskCounter } from "./tally.ts";

/** Every table but the engine's own four. */
export type SharedTable = Exclude<Table, "actor" | "journalEntry" | "effect" | "timer">;

/** The database as code outside the engine sees it: the shared tables, and no SQL. */
export type Db = Pick<Prisma.TransactionClient, SharedTable>;

export interface Store<Client = Db, Tables extends Table = SharedTable> {
  /** Sees only committed rows. It waits for an open transaction, so awaiting it inside one never returns. */
  readonly db: Client;
  /**
   * Runs transactions one at a time, in the order of the calls, and resolves once the commit is on disk.
   * A disk error undoes all of `work`, even if `work` catches it, and rejects with STORAGE_FAILED.
   */
  transaction<T>(work: (db: Client, prepared: PreparedWrites<Tables>) => Promise<T>): Promise<T>;
  readonly countTasks: CountTasks;
  /** Lets the transactions that were already asked for finish. */
  close(): Promise<void>;
}

export type UnrestrictedStore = Store<Prisma.TransactionClient, Table>;

/** Prisma's timeouts cannot be turned off, and a loaded or sleeping machine is no reason to drop a commit. */
const longestTimerMs = 2 ** 31 - 1;

/** Opens `file`, or ":memory:", creating and migrating it as needed. Rejects with DATABASE_REFUSED or STORAGE_FAILED. */
export async function openStore(
  file: string,
  migrations: readonly Migration[] = readMigrations(),
): Promise<Store> {
  const connection = openMigrated(file, migrations);
  const adapter = new SingleConnectionAdapter(connection, file);
  const db = new PrismaClient({
    adapter,
    // Any other format captures a stack trace for each query, in case it fails.
    errorFormat: "minimal",
    transactionOptions: { maxWait: longestTimerMs, timeout: longestTimerMs },
  });
  const enqueue = pLimit(1);
  const transaction: UnrestrictedStore["transaction"] = (work) =>
    enqueue(() => db.$transaction((tx) => work(tx, preparedWrites(adapter.openTransaction().execute)))).catch(
      (error: unknown) => {
        throw error instanceof CarriedError ? error.original : error;
      },
    );
  return {
    db,
    transaction,
    countTasks: taskCounter({ db, transaction }),
    close: () =>
      enqueue(async () => {
        await db.$disconnect();
        if (connection.open) disconnect(connection);
      }),
  };
}

function openMigrated(file: string, migrations: readonly Migration[]): Connection {
  const connection = connect(file);
  try {
    // The connection has read nothing yet, so closing it after a refusal changes nothing.
    if (file !== inMemory) inspect(file, migrations);
    connection.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}; PRAGMA synchronous = FULL`);
    // On macOS a plain fsync stops at the drive's cache.
    connection.exec("PRAGMA fullfsync = ON");
    // Up to 8 MB, so that an index of 100,000 rows stays in memory. SQLite's own limit is 2 MB.
    connection.exec("PRAGMA cache_size = -8000");
    // Commits rewrite the same few pages, and a checkpoint copies each only once. This lets the log reach 32 MB.
    connection.exec("PRAGMA wal_autocheckpoint = 8000");
    upgradeDatabase(connection, file, migrations);
    connection.exec("PRAGMA journal_mode = WAL");
    return connection;
  } catch (error) {
    connection.close();
    throw storageError(file, error) ?? error;
  }
}

import { readFileSync } from "node:fs";
import Database from "libsql";
import { type Prisma, PrismaClient } from "../../../prisma/generated/client.ts";
import { SingleConnectionAdapter } from "./adapter.ts";

export type Transaction = Prisma.TransactionClient;

export interface Store {
  /** Sees only committed rows: it waits for an open transaction, so never await it inside one. */
  readonly db: PrismaClient;
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

const longestTimerMs = 2 ** 31 - 1;

export async function openStore(file: string): Promise<Store> {
  const connection = new Database(file);
  connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  if (connection.prepare("SELECT 1 FROM sqlite_schema").all().length === 0) {
    const initial = new URL("../../../prisma/migrations/0001_initial/migration.sql", import.meta.url);
    connection.exec(`BEGIN IMMEDIATE; ${readFileSync(initial, "utf8")}; PRAGMA user_version = 1; COMMIT`);
  }
  const db = new PrismaClient({
    adapter: new SingleConnectionAdapter(connection),
    transactionOptions: { maxWait: longestTimerMs, timeout: longestTimerMs },
  });
  return {
    db,
    transaction: (work) => db.$transaction(work),
    async close(): Promise<void> {
      await db.$disconnect();
      connection.close();
    },
  };
}

import { PrismaLibSql } from "@prisma/adapter-libsql/web";
import { messageOf, type RelayError } from "../../contract/errors.ts";
import { type Connection, rollBack } from "./connection.ts";
import { storageError } from "./errors.ts";
import { type Query, type Result, statementRunner } from "./statements.ts";

type LibsqlClient = ReturnType<PrismaLibSql["createClient"]>;

interface OpenTransaction {
  execute(query: Query): Promise<Result>;
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

/** Carries a RelayError out through Prisma, which rewrites every error that has a `code`. */
export class CarriedError extends Error {
  readonly original: RelayError;

  constructor(original: RelayError) {
    super(original.message);
    this.original = original;
  }
}

/**
 * Prisma's libsql adapter on one long-lived connection. The stock client opens another for each
 * transaction, which forgets the pragmas and leaks descriptors. The adapter's own mutex is kept: it holds
 * outside queries back during a transaction, so that they neither see it nor are rolled back with it.
 */
export class SingleConnectionAdapter extends PrismaLibSql {
  readonly #connection: Connection;
  readonly #file: string;
  #latest: OpenTransaction | undefined;

  constructor(connection: Connection, file: string) {
    super({ url: file });
    this.#connection = connection;
    this.#file = file;
  }

  override createClient(): LibsqlClient {
    const run = statementRunner(this.#connection);
    const client = {
      execute: async (query: Query): Promise<Result> => {
        if (!/^\s*(INSERT|UPDATE|DELETE)\b/i.test(query.sql)) return this.#attempt(() => run(query));
        // A write that meets a locked file stays active in libsql and blocks later commits. BEGIN meets it first.
        const transaction = this.#begin(run);
        try {
          const result = await transaction.execute(query);
          await transaction.commit();
          return result;
        } finally {
          await transaction.rollback();
        }
      },
      transaction: async (): Promise<OpenTransaction> => {
        this.#latest = this.#begin(run);
        return this.#latest;
      },
      close: (): void => {},
    };
    // Prisma uses no more of a client than this.
    return client as unknown as LibsqlClient;
  }

  /** The transaction that Prisma began last. Once that has ended, it refuses every query. */
  openTransaction(): OpenTransaction {
    if (!this.#latest) throw new Error("No transaction has begun.");
    return this.#latest;
  }

  #begin(run: (query: Query) => Result): OpenTransaction {
    const connection = this.#connection;
    this.#attempt(() => connection.exec("BEGIN IMMEDIATE"));
    let ended: Error | undefined;
    const end = (reason: Error): void => {
      if (ended) return;
      ended = reason;
      if (connection.open) rollBack(connection);
    };
    const step = <T>(action: () => T): T => {
      if (ended) throw ended;
      try {
        return this.#attempt(action);
      } catch (error) {
        // SQLite may have rolled back already. Were the caller to go on, each later statement would commit alone.
        if (error instanceof CarriedError) end(error);
        else if (connection.open && !connection.inTransaction) end(new Error(messageOf(error)));
        throw error;
      }
    };
    const finish = (): void => end(new Error("The transaction has ended."));
    return {
      execute: async (query) => step(() => run(query)),
      async commit(): Promise<void> {
        try {
          step(() => connection.exec("COMMIT"));
        } finally {
          finish();
        }
      },
      rollback: async () => finish(),
    };
  }

  #attempt<T>(action: () => T): T {
    if (!this.#connection.open) throw new Error(`The store ${this.#file} is closed.`);
    try {
      return action();
    } catch (error) {
      const original = storageError(this.#file, error);
      throw original ? new CarriedError(original) : error;
    }
  }
}

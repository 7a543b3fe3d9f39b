import { PrismaLibSql } from "@prisma/adapter-libsql/web";
import type Database from "libsql";
import { LRUCache } from "lru-cache";

type LibsqlClient = ReturnType<PrismaLibSql["createClient"]>;
type Query = { sql: string; args: unknown[] };
type Result = { columns: string[]; columnTypes: string[]; rows: unknown[]; rowsAffected: number };

function compile(connection: Database.Database, sql: string): (args: unknown[]) => Result {
  const statement = connection.prepare(sql).safeIntegers(true);
  const described = statement.columns();
  const columns = described.map((column) => column.name);
  const columnTypes = described.map((column) => column.type ?? "");
  if (columns.length === 0) {
    return (args) => ({ columns, columnTypes, rows: [], rowsAffected: statement.run(args).changes });
  }
  statement.raw(true);
  return (args) => ({ columns, columnTypes, rows: statement.all(args), rowsAffected: 0 });
}

export class SingleConnectionAdapter extends PrismaLibSql {
  readonly #connection: Database.Database;

  constructor(connection: Database.Database) {
    super({ url: ":memory:" });
    this.#connection = connection;
  }

  override createClient(): LibsqlClient {
    const connection = this.#connection;
    const statements = new LRUCache({ max: 500, memoMethod: (sql: string) => compile(connection, sql) });
    const execute = async ({ sql, args }: Query): Promise<Result> =>
      statements.memo(sql)(args.map((arg) => (typeof arg === "boolean" ? BigInt(arg) : arg)));
    const transaction = async (): Promise<unknown> => {
      connection.exec("BEGIN IMMEDIATE");
      return {
        execute,
        commit: async () => connection.exec("COMMIT"),
        rollback: async () => connection.exec("ROLLBACK"),
      };
    };
    return { execute, transaction, close: () => statements.clear() } as unknown as LibsqlClient;
  }
}

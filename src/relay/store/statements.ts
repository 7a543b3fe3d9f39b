import { LRUCache } from "lru-cache";
import type { Connection } from "./connection.ts";

export interface Query {
  readonly sql: string;
  readonly args: readonly unknown[];
}

export interface Result {
  readonly columns: string[];
  readonly columnTypes: string[];
  readonly rows: unknown[][];
  readonly rowsAffected: number;
}

/** Each size of an `in` list is a statement of its own, so the cache needs a bound. */
const cachedStatements = 500;

/** Runs queries on `connection`, preparing each text once. */
export function statementRunner(connection: Connection): (query: Query) => Result {
  const cache = new LRUCache({
    max: cachedStatements,
    memoMethod: (sql: string) => prepare(connection, sql),
  });
  return ({ sql, args }) => cache.memo(sql)(args.map(toSqlite));
}

function prepare(connection: Connection, sql: string): (args: unknown[]) => Result {
  const statement = connection.prepare(sql).safeIntegers(true);
  const described = statement.columns();
  const columns = described.map((column) => column.name);
  const columnTypes = described.map((column) => column.type ?? "");
  if (columns.length === 0) {
    return (args) => ({ columns, columnTypes, rows: [], rowsAffected: statement.run(args).changes });
  }
  statement.raw(true);
  return (args) => {
    const rows = (statement.all(args) as unknown[][]).map((row) => row.map(fromSqlite));
    return { columns, columnTypes, rows, rowsAffected: 0 };
  };
}

// libsql cuts text off at its first NUL when it reads. So NUL is stored behind the noncharacter U+FFFF.
const escapeMark = "\uffff";
const escaped = /\uffff[01]/g;

function toSqlite(value: unknown): unknown {
  // A boolean would abort the process inside the driver.
  if (typeof value === "boolean") return BigInt(value);
  if (typeof value !== "string") return value;
  return value.replaceAll(escapeMark, `${escapeMark}1`).replaceAll("\0", `${escapeMark}0`);
}

function fromSqlite(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return value.replace(escaped, (pair) => (pair.endsWith("0") ? "\0" : escapeMark));
}

import { Prisma } from "../../../prisma/generated/client.ts";
import type { Query } from "./statements.ts";

type Row = Readonly<Record<string, unknown>>;

/** `journalEntry` is the table `JournalEntry`. The schema renames no table and no column. */
const tables = new Map<string | symbol, string>(
  Object.values(Prisma.ModelName).map((name) => [name.charAt(0).toLowerCase() + name.slice(1), name]),
);

/**
 * The same transaction, in which `createMany` runs prepared statements. Prisma caches the plan of every other
 * query but compiles that one anew for each call, which doubles the cost of accepting a task.
 */
export function withPreparedInserts(
  transaction: Prisma.TransactionClient,
  run: (query: Query) => Promise<unknown>,
): Prisma.TransactionClient {
  async function insert(table: string, rows: readonly Row[]): Promise<Prisma.BatchPayload> {
    for (const row of rows) {
      // A column that is left out gets its default, as it would from Prisma.
      const columns = Object.keys(row).filter((column) => row[column] !== undefined);
      const sql = `INSERT INTO "${table}" ("${columns.join('", "')}") VALUES (${columns.map(() => "?")})`;
      await run({ sql, args: columns.map((column) => row[column]) });
    }
    return { count: rows.length };
  }

  return new Proxy(transaction, {
    get(target, name) {
      const table = tables.get(name);
      if (!table) return Reflect.get(target, name);
      const createMany = ({ data }: { data: Row | Row[] }): Promise<unknown> => insert(table, [data].flat());
      return new Proxy(Reflect.get(target, name), {
        get: (model, method) => (method === "createMany" ? createMany : model[method]),
      });
    },
  });
}

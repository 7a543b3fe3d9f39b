import type { Prisma } from "../../../prisma/generated/client.ts";
import type { Query } from "./statements.ts";

/** A table by its name in the Prisma client, such as `journalEntry`. */
export type Table = Uncapitalize<Prisma.ModelName>;

type Rows<Name extends Table> =
  Prisma.TypeMap["model"][Capitalize<Name>]["operations"]["createMany"]["args"]["data"];

/** Adds one row or several. A column that is left out gets its default. */
export type Insert<Allowed extends Table> = <Name extends Allowed>(
  table: Name,
  rows: Rows<Name>,
) => Promise<void>;

/**
 * Inserts with prepared statements. Prisma caches the plan of every other query, but compiles `createMany` anew
 * for each call, which doubles the cost of accepting a task.
 */
export function preparedInsert(run: (query: Query) => Promise<unknown>): Insert<Table> {
  return async (table, rows: object) => {
    for (const row of Array.isArray(rows) ? rows : [rows]) {
      const given = Object.entries(row).filter(([, value]) => value !== undefined);
      const columns = given.map(([column]) => `"${column}"`);
      // SQLite ignores the case of a table's name, and the schema renames no table and no column.
      const sql = `INSERT INTO "${table}" (${columns}) VALUES (${columns.map(() => "?")})`;
      await run({ sql, args: given.map(([, value]) => value) });
    }
  };
}

import type { Prisma } from "../../../prisma/generated/client.ts";
import type { Query, Result } from "./statements.ts";

// Prisma caches the plan of a query, with two exceptions, which it compiles anew for each call: `createMany`, and a query
// that gives a Float column a whole number beyond 32 bits, as every time is. Compiling costs several times as much as
// running, so frequent writes of those kinds use prepared statements, inside Prisma's transaction and with its types.

/** A table by its name in the Prisma client, such as `journalEntry`. */
export type Table = Uncapitalize<Prisma.ModelName>;

type Model<Name extends Table> = Prisma.TypeMap["model"][Capitalize<Name>];
type NewRows<Name extends Table> = Model<Name>["operations"]["createMany"]["args"]["data"];
type Columns<Name extends Table> = Model<Name>["payload"]["scalars"];

/** Adds one row or several. A column that is left out gets its default. */
export type Insert<Allowed extends Table> = <Name extends Allowed>(
  table: Name,
  rows: NewRows<Name>,
) => Promise<void>;

/** Changes the rows that have all the values of `where`, and returns their number. A column that is left out stays. */
export type Update<Allowed extends Table> = <Name extends Allowed>(
  table: Name,
  where: Partial<Columns<Name>>,
  data: Partial<Columns<Name>>,
) => Promise<number>;

export interface PreparedWrites<Allowed extends Table> {
  insert: Insert<Allowed>;
  update: Update<Allowed>;
}

/** SQLite ignores the case of a table's name, and the schema renames no table and no column. */
export function preparedWrites(run: (query: Query) => Promise<Result>): PreparedWrites<Table> {
  return {
    async insert(table, rows: object) {
      for (const row of Array.isArray(rows) ? rows : [rows]) {
        const { columns, values } = definedIn(row);
        const sql = `INSERT INTO "${table}" (${columns}) VALUES (${columns.map(() => "?")})`;
        await run({ sql, args: values });
      }
    },
    async update(table, where: object, data: object) {
      const { columns, values } = definedIn(data);
      const conditions = Object.keys(where).map((column) => `"${column}" IS ?`);
      const sql = `UPDATE "${table}" SET ${columns.map((column) => `${column} = ?`)} WHERE ${conditions.join(" AND ")}`;
      return (await run({ sql, args: [...values, ...Object.values(where)] })).rowsAffected;
    },
  };
}

function definedIn(row: object): { columns: string[]; values: unknown[] } {
  const given = Object.entries(row).filter(([, value]) => value !== undefined);
  return { columns: given.map(([column]) => `"${column}"`), values: given.map(([, value]) => value) };
}

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { type Connection, createPrivately, rollBack } from "./connection.ts";
import { fromNewerVersion, refusal, storageError, unwritable } from "./errors.ts";
import { FORMAT } from "./format.ts";

export interface Migration {
  readonly name: string;
  readonly sql: string;
}

const shippedFolder = fileURLToPath(new URL("../../../prisma/migrations", import.meta.url));

/** Oldest first. */
export function readMigrations(folder: string = shippedFolder): Migration[] {
  return readdirSync(folder)
    .filter((name) => /^\d{4}_/.test(name))
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(folder, name, "migration.sql"), "utf8") }));
}

function checksumOf({ sql }: Migration): string {
  return createHash("sha256").update(sql.replaceAll("\r\n", "\n")).digest("hex");
}

/** Throws unless the database's history is a prefix of `migrations`. */
export function pendingMigrations(
  connection: Connection,
  file: string,
  migrations: readonly Migration[],
): Migration[] {
  const tables = connection
    .prepare("SELECT name FROM pragma_table_list WHERE name NOT GLOB 'sqlite_*'")
    .pluck()
    .all();
  if (tables.length === 0) return [...migrations];
  if (!tables.includes("_migrations")) {
    throw refusal(
      file,
      "was not made by Team Relay",
      "Move it away, or set TEAM_RELAY_HOME to another folder.",
    );
  }
  const applied = connection.prepare("SELECT name, checksum FROM _migrations ORDER BY name").raw().all();
  for (const [index, [name, checksum]] of (applied as [string, string][]).entries()) {
    const known = migrations[index];
    if (!known) throw fromNewerVersion(file, `it has migration ${name}`);
    if (checksumOf(known) !== checksum) {
      const nextStep = "Use the build that made it, or move the file away to start with no history.";
      throw refusal(file, `is from another build (its migration ${name} differs)`, nextStep);
    }
  }
  return migrations.slice(applied.length);
}

/** Brings the tables and the format up to date, after one backup of a database that was already in use. */
export function upgradeDatabase(
  connection: Connection,
  file: string,
  migrations: readonly Migration[],
): void {
  const [next] = pendingMigrations(connection, file, migrations);
  const format = formatOf(connection, "main");
  if (next) {
    if (next !== migrations[0]) backUp(connection, `${file}.before-${next.name}`);
    migrate(connection, file, migrations);
  } else if (format > 0 && format < FORMAT) {
    backUp(connection, `${file}.before-format-${FORMAT}`);
  }
  // From here on, a version that could not read what this one writes refuses the database.
  if (format < FORMAT) connection.exec(`PRAGMA user_version = ${FORMAT}`);
}

/** Applies every pending migration or none. */
function migrate(connection: Connection, file: string, migrations: readonly Migration[]): void {
  // SQLite alters a table by rebuilding it, which would cascade deletes. Inside a transaction this pragma is ignored.
  connection.exec("PRAGMA foreign_keys = OFF");
  try {
    connection.exec("BEGIN IMMEDIATE");
    // Asked again under the write lock, in case another process came first.
    for (const migration of pendingMigrations(connection, file, migrations)) apply(connection, migration);
    if (connection.prepare("PRAGMA foreign_key_check").all().length > 0) {
      throw new Error("rows would refer to others that are missing");
    }
    connection.exec("COMMIT");
  } catch (error) {
    rollBack(connection);
    if (error instanceof RelayError) throw error;
    const nextStep = "Go back to the version that made it, and report this.";
    throw (
      storageError(file, error) ??
      refusal(file, `could not be upgraded (${messageOf(error)})`, nextStep, error)
    );
  } finally {
    connection.exec("PRAGMA foreign_keys = ON");
  }
}

/** 0 for a database that is new. */
export function formatOf(connection: Connection, schema: string): number {
  return Number(connection.prepare(`PRAGMA ${schema}.user_version`).pluck().all()[0]);
}

function apply(connection: Connection, migration: Migration): void {
  connection.exec("CREATE TABLE IF NOT EXISTS _migrations (name TEXT PRIMARY KEY, checksum TEXT NOT NULL)");
  connection.exec(migration.sql);
  connection.prepare("INSERT INTO _migrations VALUES (?, ?)").run([migration.name, checksumOf(migration)]);
}

/** VACUUM INTO includes commits that are still in the log, which a copy of the file would miss. */
function backUp(connection: Connection, backup: string): void {
  const partial = `${backup}.partial`;
  try {
    rmSync(partial, { force: true });
    createPrivately(partial);
    try {
      connection.prepare("VACUUM INTO ?").run([partial]);
      renameSync(partial, backup);
    } finally {
      rmSync(partial, { force: true });
    }
  } catch (error) {
    throw unwritable(backup, error);
  }
}

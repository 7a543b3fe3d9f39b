import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import Database from "libsql";
import { busyTimeoutMs, type Connection } from "./connection.ts";
import { damaged, failedWith, fromNewerVersion } from "./errors.ts";
import { FORMAT } from "./format.ts";
import { formatOf, type Migration, pendingMigrations } from "./migrations.ts";

/**
 * Throws unless `file` is new, or sound and of a version that `migrations` cover. It looks through a
 * read-only connection, because a writable one folds a crashed hub's log into the file when it closes.
 */
export function inspect(file: string, migrations: readonly Migration[]): void {
  const check = (connection: Connection): void => {
    const [verdict] = connection.prepare("PRAGMA quick_check(1)").pluck().all();
    if (verdict !== "ok") throw damaged(file, String(verdict).replace(/\s+/g, " "));
    pendingMigrations(connection, file, migrations);
    const format = formatOf(connection, "inspected");
    if (format > FORMAT) throw fromNewerVersion(file, `its snapshots have format ${format}`);
  };
  if (statSync(file).size === 0) return;
  try {
    withAttached(file, "ro", check);
  } catch (error) {
    // A crash outside WAL mode leaves a journal that must be rolled back before anything can be read.
    if (!failedWith(error, "readOnly")) throw error;
    withAttached(file, "rw", check);
  }
}

/** Unlike libsql's `close`, DETACH lets go of the file at once. */
function withAttached(file: string, mode: "ro" | "rw", use: (connection: Connection) => void): void {
  const connection = new Database(":memory:");
  try {
    connection.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}`);
    connection.prepare("ATTACH ? AS inspected").run([`${pathToFileURL(file).href}?mode=${mode}`]);
    try {
      use(connection);
    } finally {
      connection.exec("DETACH inspected");
    }
  } finally {
    connection.close();
  }
}

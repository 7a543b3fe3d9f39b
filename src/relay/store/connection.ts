import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import Database from "libsql";
import { unwritable } from "./errors.ts";

export type Connection = Database.Database;

export const inMemory = ":memory:";

/** How long to wait for an outside program, such as a backup tool. The hub itself is the only writer. */
export const busyTimeoutMs = 5000;

/** SQLite would create the file readable by all. Its journals copy the mode that is set here. */
export function createPrivately(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    // An existing file is never opened: closing any descriptor drops all of a process's POSIX locks on it.
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

export function connect(file: string): Connection {
  try {
    if (file !== inMemory) createPrivately(file);
    return new Database(file);
  } catch (error) {
    throw unwritable(file, error);
  }
}

/** SQLite ends a transaction by itself after some errors, and then a plain ROLLBACK would fail. */
export function rollBack(connection: Connection): void {
  if (connection.inTransaction) connection.exec("ROLLBACK");
}

/**
 * libsql really closes a connection only once its statements are garbage-collected. Leaving WAL mode
 * does now what closing would do: it folds the log into the file, deletes it and drops every lock.
 */
export function disconnect(connection: Connection): void {
  try {
    rollBack(connection);
    connection.exec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
  } catch {
    // The disk is full or another program is reading. The log stays, and the next start recovers it.
  }
  connection.close();
}

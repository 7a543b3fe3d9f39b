import { RelayError } from "../../contract/errors.ts";
import { type Connection, connect } from "./connection.ts";
import { failedWith, unwritable } from "./errors.ts";

export interface Lock {
  release(): void;
}

/** A connection that is garbage-collected lets go of its lock, so each is kept here until it is released. */
const held = new Set<Connection>();

/**
 * Takes the lock, or returns undefined at once if it is held. The kernel frees it when the process ends,
 * however it ends. The holder must not read or copy `file`: closing it would drop the lock.
 */
export function tryLock(file: string): Lock | undefined {
  const connection = connect(file);
  try {
    // EXCLUSIVE also needs every reader gone, and each racer reads first, so all of them can lose.
    // IMMEDIATE takes one write lock, which exactly one gets. With no journal nothing is written to disk.
    connection.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
  } catch (error) {
    connection.close();
    if (failedWith(error, "busy")) return undefined;
    if (!failedWith(error, "notADatabase", "corrupt")) throw unwritable(file, error);
    const message = `The lock file ${file} should be empty, but something wrote to it. Delete it and try again.`;
    throw new RelayError("STORAGE_FAILED", message, { cause: error });
  }
  held.add(connection);
  return {
    release(): void {
      if (held.delete(connection)) connection.close();
    },
  };
}

import { createHash } from "node:crypto";
import { createPostgresBackend, DEFAULT_SCHEMA, runMigrations, withBackend } from "bullmq";
import pg from "pg";
import { type Address, unavailable } from "./address.ts";
import { addIndexes } from "./job-table.ts";

const CONNECT_PATIENCE_MS = 10_000;
const QUERY_PATIENCE_MS = 30_000;

/** Every job has the same. With one, a job that is handed back goes to the front of its queue. */
export const PRIORITY = 1;

export const { Queue, Worker } = withBackend(createPostgresBackend);

/**
 * One pool for all of a process's queues, on a database that is ready for them. `listeners` says how many of its
 * connections will wait for notifications.
 */
export async function openDatabase(address: Address, listeners: number): Promise<pg.Pool> {
  const pool = new pg.Pool({
    connectionString: address.url,
    max: listeners + 2,
    keepAlive: true,
    connectionTimeoutMillis: CONNECT_PATIENCE_MS,
    query_timeout: QUERY_PATIENCE_MS,
    // Whatever the server's default is, a commit is on its disk before a submission is acknowledged.
    options: `-c search_path=${DEFAULT_SCHEMA} -c synchronous_commit=on`,
  });
  // A connection that breaks fails the query that uses it, and the pool replaces it.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  // Each queue listens to the pool.
  pool.setMaxListeners(0);
  try {
    const client = await pool.connect();
    try {
      await runMigrations(client);
      await addIndexes(client);
    } finally {
      client.release();
    }
    return pool;
  } catch (error) {
    await pool.end();
    throw unavailable(address, error);
  }
}

/** Each repository has a queue, so that a worker is offered only the runs that it may take. */
export function queueOf(repository: string): string {
  return `runs-${createHash("sha256").update(repository).digest("hex").slice(0, 16)}`;
}

/** PostgreSQL's JSON refuses a NUL and half a surrogate pair, and a check may print either. */
export function storable<Value>(value: Value): Value {
  const json = JSON.stringify(value, (_, each) =>
    typeof each === "string" ? each.replace(/[\0\p{Surrogate}]/gu, "\uFFFD") : each,
  );
  return JSON.parse(json);
}

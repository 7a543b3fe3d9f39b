import type { Pool, PoolClient } from "pg";

// BullMQ reads one queue and one state at a time, with a query for each job. A list of runs spans all of them, so
// this file reads BullMQ's table. Every change to a job goes through BullMQ.

/** A job as the database has it. Nothing in it has been validated. */
export interface JobRow {
  readonly id: string;
  readonly queue: string;
  readonly state: string;
  readonly data: unknown;
  readonly progress: unknown;
  readonly result: unknown;
  readonly failure: string | null;
  readonly addedAt: number;
  readonly finishedAt: number | null;
}

const IS_RUN = "name = 'run'";
const IS_OPEN = "(state NOT IN ('completed', 'failed') AND NOT data ? 'canceledAt')";

export async function addIndexes(client: PoolClient): Promise<void> {
  // Even with IF NOT EXISTS, creating an index waits for the table's writers.
  const { rows } = await client.query("SELECT to_regclass('team_relay_open') IS NOT NULL AS present");
  if (rows[0].present) return;
  await client.query(`
    SELECT pg_advisory_xact_lock(hashtext('team_relay_indexes'));
    CREATE INDEX IF NOT EXISTS team_relay_id ON job (id);
    CREATE INDEX IF NOT EXISTS team_relay_newest ON job (added_at_ms, id) WHERE ${IS_RUN};
    CREATE INDEX IF NOT EXISTS team_relay_open ON job (added_at_ms, id) WHERE ${IS_RUN} AND ${IS_OPEN}`);
}

export async function readJobs(pool: Pool, ids: readonly string[]): Promise<JobRow[]> {
  const { rows } = await pool.query<JobRow>(
    `SELECT id, queue, state, data, progress, return_value AS result, failed_reason AS failure,
            added_at_ms::float8 AS "addedAt", finished_at_ms::float8 AS "finishedAt"
     FROM job WHERE id = ANY($1) AND ${IS_RUN}`,
    [ids],
  );
  return rows;
}

export async function newestJobs(
  pool: Pool,
  open: boolean | undefined,
  take: number,
): Promise<{ id: string; createdAt: number }[]> {
  const { rows } = await pool.query(
    `SELECT id, added_at_ms::float8 AS "createdAt" FROM job WHERE ${where(open)}
     ORDER BY added_at_ms DESC, id DESC LIMIT $1`,
    [take],
  );
  return rows;
}

export async function blockedJobs(pool: Pool): Promise<string[]> {
  const sql = "SELECT id FROM job WHERE state = 'active' AND progress->>'status' = 'blocked'";
  return (await pool.query(sql)).rows.map(({ id }) => id);
}

export async function countJobs(pool: Pool, open: boolean | undefined): Promise<number> {
  return (await pool.query(`SELECT count(*)::int FROM job WHERE ${where(open)}`)).rows[0].count;
}

function where(open: boolean | undefined): string {
  return open === undefined ? IS_RUN : `${IS_RUN} AND ${open ? "" : "NOT "}${IS_OPEN}`;
}

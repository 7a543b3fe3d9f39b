import Database from "libsql";

export interface Originals {
  /** The random parts of the ids of one finished task: its own, its context's, its message's and its session's. */
  readonly uuids: readonly string[];
  /** A room with one thread that holds one message. */
  readonly roomCode: string;
}

/**
 * Copies a task and a message that the hub wrote until there are `count` of each, since sending them all would
 * take minutes. Each task keeps its journal, its session and that session's inbox. The hub must be stopped.
 * Returns the ids of a thousand tasks, picked at random.
 */
export function multiplyHistory(file: string, count: number, { uuids, roomCode }: Originals): string[] {
  const { db, column, copy } = beginCopying(file, count);

  const keys = { Actor: "id", JournalEntry: "stream", Claim: "subject", Task: "id" };
  for (const [table, key] of Object.entries(keys)) {
    const texts = column(`SELECT name FROM pragma_table_info('${table}') WHERE type = 'TEXT'`);
    copy(table, uuids.map((uuid) => `${key} LIKE '%${uuid}%'`).join(" OR "), (name) => {
      if (name === "position") return "NULL";
      if (name.endsWith("At")) return `"${name}" - n * 1000`;
      if (!texts.includes(name)) return `"${name}"`;
      return uuids.reduce((value, uuid) => `replace(${value}, '${uuid}', copies.uuid)`, `"${name}"`);
    });
  }

  const following = (last: string) => (name: string) => (name === "seq" ? `(${last}) + n` : `"${name}"`);
  const [lastEntry] = column(`SELECT max(seq) FROM JournalEntry WHERE stream = '${roomCode}'`);
  copy("Message", `threadId IN (SELECT id FROM Thread WHERE roomCode = '${roomCode}')`, following("1"));
  copy("JournalEntry", `stream = '${roomCode}' AND type = 'message.sent'`, following(`${lastEntry}`));
  db.exec(`UPDATE Thread SET latestSeq = ${count} WHERE roomCode = '${roomCode}' AND latestSeq = 1; COMMIT`);
  const ids = column("SELECT id FROM Task ORDER BY random() LIMIT 1000");
  db.close();
  return ids;
}

/** Copies a finished run, with its workers, room and sessions but not its journal, until there are `count`. */
export function multiplyRun(file: string, count: number, runId: string): void {
  const { db, column, copy } = beginCopying(file, count);
  const keys = {
    Actor: "stream",
    FinishedRun: "runId",
    Room: "runId",
    Claim: "runId",
    Participation: "runId",
  };
  for (const [table, key] of Object.entries(keys)) {
    const texts = column(`SELECT name FROM pragma_table_info('${table}') WHERE type = 'TEXT'`);
    copy(table, `${key} = '${runId}'`, (name) => {
      if (name.endsWith("At")) return `"${name}" - n * 60000`;
      if (["code", "subject", "sessionID"].includes(name)) return `"${name}" || n`;
      return texts.includes(name) ? `replace("${name}", '${runId}', 'run-' || n)` : `"${name}"`;
    });
  }
  db.exec("COMMIT");
  db.close();
}

interface Copying {
  db: Database.Database;
  column(sql: string): string[];
  /** `copied` gives the SQL for a column of a copy, which may use its number `n` and `copies.uuid`. */
  copy(table: string, where: string, copied: (name: string) => string): void;
}

/** Leaves a transaction open. */
function beginCopying(file: string, count: number): Copying {
  const db = new Database(file);
  const column = (sql: string): string[] => db.prepare(sql).pluck().all() as string[];
  const columnsOf = (table: string): string[] => column(`SELECT name FROM pragma_table_info('${table}')`);

  function copy(table: string, where: string, copied: (name: string) => string): void {
    const values = columnsOf(table).map(copied).join(", ");
    db.exec(`CREATE TEMP TABLE original AS SELECT * FROM "${table}" WHERE ${where};
      INSERT INTO "${table}" SELECT ${values} FROM copies CROSS JOIN original;
      DROP TABLE original`);
  }

  // These pragmas last only for this connection. The hub sets its own.
  db.exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000; BEGIN;
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count - 1})
      SELECT n, lower(hex(randomblob(18))) AS uuid FROM numbers`);
  return { db, column, copy };
}

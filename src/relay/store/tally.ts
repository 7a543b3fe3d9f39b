import type { TaskState } from "../../contract/tasks.ts";
import type { UnrestrictedStore } from "./store.ts";

const add = `INSERT INTO TaskTally VALUES (new.caller, new.status, 1)
  ON CONFLICT (caller, status) DO UPDATE SET tasks = tasks + 1;`;
const subtract = "UPDATE TaskTally SET tasks = tasks - 1 WHERE caller = old.caller AND status = old.status;";

/** Temporary, so the file holds none of it. Triggers follow every writer, and are undone with what they counted. */
const setup = [
  "CREATE TEMP TABLE TaskTally (caller TEXT, status TEXT, tasks INTEGER, PRIMARY KEY (caller, status))",
  "INSERT INTO TaskTally SELECT caller, status, count(*) FROM Task GROUP BY caller, status",
  `CREATE TEMP TRIGGER TaskAdded AFTER INSERT ON main.Task BEGIN ${add} END`,
  `CREATE TEMP TRIGGER TaskMoved AFTER UPDATE OF caller, status ON main.Task BEGIN ${subtract} ${add} END`,
  `CREATE TEMP TRIGGER TaskRemoved AFTER DELETE ON main.Task BEGIN ${subtract} END`,
];

/** The exact number of tasks, in a time that does not grow with it. Only the first call reads them all. */
export type CountTasks = (filter: { caller?: string; states?: readonly TaskState[] }) => Promise<number>;

export function taskCounter({ db, transaction }: Pick<UnrestrictedStore, "db" | "transaction">): CountTasks {
  let isSetUp = false;
  return async ({ caller, states }) => {
    if (!isSetUp) {
      await transaction(async (tx) => {
        const found = await tx.$queryRaw<
          unknown[]
        >`SELECT name FROM sqlite_temp_master WHERE name = 'TaskTally'`;
        if (found.length === 0) for (const statement of setup) await tx.$executeRawUnsafe(statement);
      });
      isSetUp = true;
    }
    const rows = await db.$queryRaw<{ status: TaskState; tasks: bigint | number }[]>`
      SELECT status, tasks FROM TaskTally WHERE caller = coalesce(${caller ?? null}, caller)`;
    return rows
      .filter(({ status }) => states?.includes(status) ?? true)
      .reduce((sum, { tasks }) => sum + Number(tasks), 0);
  };
}

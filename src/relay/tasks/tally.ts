import type { TaskState } from "../../contract/tasks.ts";
import type { Store } from "../store/store.ts";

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

const tallied = new WeakSet<Store>();

/** The exact number of tasks, in a time that does not grow with it. Only a store's first call reads them all. */
export async function countTasks(
  store: Store,
  { caller, states }: { caller?: string; states?: readonly TaskState[] },
): Promise<number> {
  if (!tallied.has(store)) await startTally(store);
  const rows = await store.db.$queryRaw<{ status: TaskState; tasks: bigint | number }[]>`
    SELECT status, tasks FROM TaskTally WHERE caller = coalesce(${caller ?? null}, caller)`;
  return rows
    .filter(({ status }) => states?.includes(status) ?? true)
    .reduce((sum, { tasks }) => sum + Number(tasks), 0);
}

async function startTally(store: Store): Promise<void> {
  await store.transaction(async (db) => {
    const found = await db.$queryRaw<unknown[]>`SELECT name FROM sqlite_temp_master WHERE name = 'TaskTally'`;
    if (found.length === 0) for (const statement of setup) await db.$executeRawUnsafe(statement);
  });
  tallied.add(store);
}

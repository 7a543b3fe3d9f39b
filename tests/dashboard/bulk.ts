import type { Home } from "../../src/contract/home.ts";
import { openStore } from "../../src/relay/store/store.ts";

// Copies of rows that the real hub wrote, since making this many through it would take most of a minute.

async function withDatabase(home: Home, use) {
  const store = await openStore(home.database);
  try {
    await store.transaction(use);
  } finally {
    await store.close();
  }
}

export function copyRun(home: Home, runId: string, copies: number) {
  return withDatabase(home, async (db) => {
    const row = JSON.stringify(await db.actor.findUnique({ where: { id: runId } }));
    const data = Array.from({ length: copies }, (_, index) =>
      JSON.parse(row.replaceAll(runId, `run-${index}`)),
    );
    await db.actor.createMany({ data });
  });
}

/** Repeats the two entries of a report that one token was used, with a count that grows. */
export function repeatUsage(home: Home, stream: string, times: number) {
  return withDatabase(home, async (db) => {
    const rows = await db.journalEntry.findMany({ where: { stream }, orderBy: { seq: "asc" } });
    const pair = rows.filter(({ data }) => data.includes('"tokens":1}')).slice(-2);
    const data = Array.from({ length: times * 2 }, (_, index) => ({
      ...pair[index % 2],
      seq: rows.length + 1 + index,
      data: pair[index % 2].data.replace('"tokens":1}', `"tokens":${2 + Math.floor(index / 2)}}`),
    }));
    await db.journalEntry.createMany({ data });
  });
}

import { systemClock } from "../../src/contract/clock.ts";
import type { Home } from "../../src/contract/home.ts";
import { charts } from "../../src/machines/charts.ts";
import { Engine } from "../../src/relay/engine/engine.ts";
import { openStore } from "../../src/relay/store/store.ts";

// Written beside the stopped hub, since making this many through it would take most of a minute.

async function withStore(home: Home, use) {
  const store = await openStore(home.database);
  try {
    await use(store);
  } finally {
    await store.close();
  }
}

export function copyRun(home: Home, runId: string, copies: number) {
  return withStore(home, async ({ db }) => {
    const row = JSON.stringify(await db.actor.findUnique({ where: { id: runId } }));
    const data = Array.from({ length: copies }, (_, index) =>
      JSON.parse(row.replaceAll(runId, `run-${index}`)),
    );
    await db.actor.createMany({ data });
  });
}

/** Repeats a worker's report that one token was used, with a count that grows. Each adds two entries. */
export function repeatUsage(home: Home, stream: string, times: number) {
  return withStore(home, async (store) => {
    const engine = new Engine({ store, charts, clock: systemClock, log: console });
    const { actorId, type, data } = await store.db.journalEntry.findFirstOrThrow({
      where: { stream, type: "turn.news", actorId: { not: stream }, data: { contains: '"tokens":1}' } },
    });
    await engine.transact(async (tx) => {
      for (let tokens = 2; tokens < times + 2; tokens++)
        await tx.send(actorId, { ...JSON.parse(data.replace('"tokens":1}', `"tokens":${tokens}}`)), type });
    });
  });
}

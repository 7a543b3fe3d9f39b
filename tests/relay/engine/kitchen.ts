import { onTestFinished } from "vitest";
import { createMachine } from "xstate";
import { loopLimit, vocabularyOf } from "../../../src/machines/vocabulary.ts";
import { Engine } from "../../../src/relay/engine/engine.ts";
import { runTimers } from "../../../src/relay/engine/timers.ts";
import { journalHandlers } from "../../../src/relay/history/handlers.ts";
import { openStore } from "../../../src/relay/store/store.ts";
import { ManualClock } from "./manual-clock.ts";

export const BOILING_MS = 180_000;

const { act, actOn } = vocabularyOf();

/** A chart that uses each thing which the engine offers. */
export const kettle = createMachine({
  context: ({ input }) => ({ id: input.id, serial: 0, boiled: 0, key: null }),
  options: loopLimit,
  initial: "cold",
  on: {
    pass: { actions: actOn("pass", (_, { to, event }, out) => out.tell(to, event)) },
    spawn: { actions: actOn("spawn", (own, { id }, out) => out.spawn("kettle", id, { id }, own.id)) },
    label: { actions: actOn("label", (own, { label }) => void Object.assign(own, { label })) },
    crack: { actions: act(() => JSON.parse("cracked")) },
    spin: ".spinning",
  },
  states: {
    cold: { on: { heat: "heating" } },
    heating: {
      entry: act((own, out) => {
        own.key = out.execute(own, own.id, { type: "toast.show", input: {} });
      }),
      after: { [BOILING_MS]: { target: "cold", actions: act((own) => void own.boiled++) } },
      on: { unplug: { target: "cold", actions: act((own, out) => out.halt(own.key)) } },
    },
    spinning: { always: { actions: act((own) => void own.serial++) } },
  },
});

/** An engine in memory with the kettles `a` and `b`. */
export async function kitchen() {
  const store = await openStore(":memory:");
  const clock = new ManualClock();
  const errors = [];
  const log = { error: (_, message) => errors.push(message) };
  let stopTimers = () => {};
  onTestFinished(async () => {
    stopTimers();
    await box.engine.idle();
    await store.close();
  });

  const box = {
    store,
    db: store.db,
    clock,
    errors,
    /** A new engine on the same database, which remembers nothing. */
    restart(chart = kettle) {
      stopTimers();
      box.engine = new Engine({ store, charts: { kettle: chart }, clock, log });
      stopTimers = runTimers(box.engine, clock, log);
    },
    send: (id, type, data) => box.engine.transact((tx) => tx.send(id, { type, ...data })),
    ask: (operation, input) => journalHandlers(box.engine)[operation](input),
    snapshot: async (id) => (await box.engine.actor(id)).snapshot,
    journal: async (stream) =>
      (await store.db.journalEntry.findMany({ where: { stream }, orderBy: { seq: "asc" } })).map(
        ({ seq, kind, type }) => `${seq} ${kind} ${type}`,
      ),
    rows: () =>
      Promise.all(["actor", "journalEntry", "effect", "timer"].map((table) => store.db[table].findMany())),
  };
  box.restart();
  for (const id of ["a", "b"]) await box.engine.transact((tx) => tx.create("kettle", id, { id }));
  return box;
}

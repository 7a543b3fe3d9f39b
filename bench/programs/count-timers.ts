import { appendFileSync } from "node:fs";
import timers from "node:timers";
import promised from "node:timers/promises";

// Preloaded into the hub. It writes a line whenever a timer fires, since nothing can poll without one.
const note = (ms: unknown): void => appendFileSync("timers.log", `${ms}\n`);

for (const name of ["setTimeout", "setInterval"] as const) {
  const original: (callback: () => void, ms?: number) => unknown = globalThis[name];
  const counting = (callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]): unknown =>
    original(() => {
      note(ms);
      callback(...args);
    }, ms);
  for (const owner of [globalThis, timers]) Object.assign(owner, { [name]: counting });
}

const { setTimeout: delay } = promised;
Object.assign(promised, {
  setTimeout: (...args: Parameters<typeof delay>) => delay(...args).finally(() => note(args[0])),
});

// Shows that the counter works.
setTimeout(() => {}, 0);

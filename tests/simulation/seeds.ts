import { expect, it } from "vitest";
import { scenarioOf } from "./scenario.ts";
import { simulate } from "./simulate.ts";

const BATCH = 10;

const range = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);

/** Each with the command that replays it. */
async function breachesOf(seeds: number[]) {
  const breaches = [];
  for (const seed of seeds) {
    const { breach } = (await simulate(scenarioOf(seed))).referee;
    if (breach) breaches.push(`npm run simulate -- --seed ${seed}: ${breach}`);
  }
  return breaches;
}

/** Declares the tests of the seeds from `first` to `last`. */
export function testSeeds(first: number, last: number) {
  it.each(range(0, (last - first + 1) / BATCH).map((batch) => first + batch * BATCH))(
    `finishes all work and keeps every guarantee in the ${BATCH} seeds from %i`,
    async (from) => expect(await breachesOf(range(from, BATCH))).toEqual([]),
  );
}

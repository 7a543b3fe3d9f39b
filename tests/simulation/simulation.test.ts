import { describe, expect, it } from "vitest";
import { mutants } from "./mutants.ts";
import { calmScenario, scenarioOf } from "./scenario.ts";
import { simulate } from "./simulate.ts";

const SEEDS = 200;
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

describe("the simulation", () => {
  it("finishes a parallel run, room messages and a task when nothing goes wrong", async () => {
    const { referee, disk } = await simulate(calmScenario());

    expect(referee.breach).toBeUndefined();
    expect(disk.owed).toMatchObject({ runs: { length: 1 }, messages: { length: 2 }, tasks: { length: 1 } });
  });

  it.each(range(0, SEEDS / BATCH).map((batch) => batch * BATCH + 1))(
    `finishes all work and keeps every guarantee in the ${BATCH} seeds from %i`,
    async (first) => expect(await breachesOf(range(first, BATCH))).toEqual([]),
  );

  it("replays a seed exactly", async () => {
    const first = await simulate(scenarioOf(6));
    await simulate(scenarioOf(7));

    expect(Object.keys(first.faults).join()).toContain("kill");
    expect((await simulate(scenarioOf(6))).trace).toEqual(first.trace);
  });

  it.each([
    ["generation-fencing", /still in a turn|merged twice|did not land/],
    ["read-back", /got the prompt .* twice/],
    ["same-tree", /landed a tree on which the checks never passed/],
  ])("fails without %s", async (name, expected) => {
    let breach: string | undefined;
    for (let seed = 1; !breach && seed <= SEEDS; seed++)
      ({ breach } = (await simulate(scenarioOf(seed), { mutant: mutants[name] })).referee);

    expect(breach).toMatch(expected);
  });
});

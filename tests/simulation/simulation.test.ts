import { describe, expect, it } from "vitest";
import { mutants } from "./mutants.ts";
import { calmScenario, scenarioOf } from "./scenario.ts";
import { testSeeds } from "./seeds.ts";
import { simulate } from "./simulate.ts";

const SEEDS = 200;

describe("the simulation", () => {
  it("finishes a parallel run, room messages and a task when nothing goes wrong", async () => {
    const { referee, disk } = await simulate(calmScenario());

    expect(referee.breach).toBeUndefined();
    expect(disk.owed).toMatchObject({ runs: { length: 1 }, messages: { length: 2 }, tasks: { length: 1 } });
  });

  // The slow tests go on from here.
  testSeeds(1, 40);

  it("replays a seed exactly", async () => {
    const first = await simulate(scenarioOf(6));
    await simulate(scenarioOf(7));

    expect(Object.keys(first.faults).join()).toContain("kill");
    expect((await simulate(scenarioOf(6))).trace).toEqual(first.trace);
  });

  it.each([
    ["generation-fencing", /still in a turn|merged twice|did not land/],
    ["read-back", /got the prompt .* twice/],
    ["usage-reports", /made a request after its budget was used up/],
    ["loop-detection", /asked more than 150 times/],
    ["same-tree", /landed a tree on which the checks never passed/],
  ])("fails without %s", async (name, expected) => {
    let breach: string | undefined;
    for (let seed = 1; !breach && seed <= SEEDS; seed++)
      ({ breach } = (await simulate(scenarioOf(seed), { mutant: mutants[name] })).referee);

    expect(breach).toMatch(expected);
  });
});

import { expect, it } from "vitest";
import { queueScenarioOf, scenarioOf, workflowScenarioOf } from "./scenario.ts";
import { simulate } from "./simulate.ts";

const BATCH = 5;
/** Of those that the fast and the slow tests play between them, with `TEST_ALL=1`. */
export const LAST_SEED = 120;

const range = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);

/** Declares the tests of the seeds from `first` to `last`, and one that they come to each of `toReach`. */
export function testSeeds(
  first: number,
  last: number,
  { workflows = false, queue = false, toReach = [] } = {},
) {
  const [scenario, flag] = queue
    ? [queueScenarioOf, "--queue "]
    : workflows
      ? [workflowScenarioOf, "--workflows "]
      : [scenarioOf, ""];
  const played = new Map<number, { breach?: string; reached: Set<string> }>();
  async function play(seeds: number[]) {
    for (const seed of seeds.filter((each) => !played.has(each))) {
      const { referee, reached } = await simulate(scenario(seed));
      const replay = `npm run simulate -- ${flag}--seed ${seed}`;
      played.set(seed, { breach: referee.breach && `${replay}: ${referee.breach}`, reached });
    }
    return seeds.map((seed) => played.get(seed));
  }

  it.each(range(0, (last - first + 1) / BATCH).map((batch) => first + batch * BATCH))(
    `finishes all work and keeps every guarantee in the ${BATCH} seeds from %i`,
    async (from) =>
      expect((await play(range(from, BATCH))).flatMap(({ breach }) => breach ?? [])).toEqual([]),
  );

  if (toReach.length === 0) return;
  it("comes to all that those seeds are there to try", async () => {
    const all = await play(range(first, last - first + 1));
    expect(toReach.filter((each) => !all.some(({ reached }) => reached.has(each)))).toEqual([]);
  });
}

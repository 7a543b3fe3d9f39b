import { describe, expect, it } from "vitest";
import { stageKinds } from "../../src/machines/stages/kinds.ts";
import { mutants } from "./mutants.ts";
import { calmScenario, type Scenario, scenarioOf } from "./scenario.ts";
import { LAST_SEED, testSeeds } from "./seeds.ts";
import { simulate } from "./simulate.ts";
import { oneRun, swept } from "./sweep.ts";
import { randomWorkflow } from "./workflows.ts";
import type { World } from "./world.ts";

const hasUserActions = ({ userActions }: Scenario) => userActions.length > 0;
const hasModelFaults = ({ modelFaults }: Scenario) => modelFaults > 0;

describe("the simulation", () => {
  it("finishes a parallel run, room messages and a task when nothing goes wrong", async () => {
    const { referee, disk } = await simulate(calmScenario());

    expect(referee.breach).toBeUndefined();
    expect(disk.owed).toMatchObject({ runs: { length: 1 }, messages: { length: 2 }, tasks: { length: 1 } });
  });

  // The slow tests go on from here.
  testSeeds(1, 30, {
    toReach: [
      ...["newFailures", "oldFailures", "flaky", "missing"].map((kind) => `tests: ${kind}`),
      ...["moved", "unchecked", "collided", "conflict", "postponed"].map((kind) => `landing: ${kind}`),
      "confirmation: taken_out",
    ],
  });

  describe("with random workflows", () => testSeeds(1, 10, { workflows: true }));

  describe("with a queue", () => testSeeds(1, 5, { queue: true, toReach: ["queue: turn"] }));

  it("draws workflows with every kind of stage, with overridden outcomes and with quorums", () => {
    const stages = Array.from({ length: 50 }, (_, index) => randomWorkflow(index + 1).stages).flat();

    expect(new Set(stages.map(({ kind }) => kind))).toEqual(new Set(Object.keys(stageKinds)));
    expect(stages.some(({ on }) => on)).toBe(true);
    expect(stages.some(({ quorum, roles }) => quorum < roles?.length)).toBe(true);
  });

  it.each(Object.keys(swept))("survives a crash in each state of %s", async (name) => {
    const { scenario, states } = swept[name];
    const { referee, crashedIn } = await simulate({ ...scenario, crashesEverywhere: true });

    expect(referee.breach).toBeUndefined();
    expect([...crashedIn]).toEqual(expect.arrayContaining(states));
  });

  it("removes a run's worktrees after a later landing, although the run's own host has gone", async () => {
    let hasCrashed = false;
    async function stopWhen({ faults, opencodes }: World) {
      if (faults["user: lands later"] && !hasCrashed) opencodes[0].life.end();
      hasCrashed ||= "user: lands later" in faults;
      return false;
    }
    const userActions = [["workspace.land", 1, "switches branch"]];
    const { referee } = await simulate({ ...oneRun, userActions }, { stopWhen });

    expect([hasCrashed, referee.breach]).toEqual([true, undefined]);
  });

  it.each([
    [249, "lands a merge that only the confirmation checked, once its failure is waived"],
    [367, "names the model in a task's failure that a later host reads back"],
    [826, "allows for a budget that was extended just before the hub died"],
    [870, "keeps a run's worktrees when its later landing is canceled"],
    [1048, "answers an intervention whose call to the host was lost with its stream"],
    [6748, "lands an edit that another run had made too, and then took out"],
  ])("with seed %i %s", async (seed) => {
    expect((await simulate(scenarioOf(seed))).referee.breach).toBeUndefined();
  });

  it("replays a seed exactly", async () => {
    const first = await simulate(scenarioOf(6));
    await simulate(scenarioOf(7));

    expect(Object.keys(first.faults).join()).toContain("kill");
    expect((await simulate(scenarioOf(6))).trace).toEqual(first.trace);
  });

  // The last column only saves time, by passing over seeds that could hardly show it.
  it.each<[string, RegExp, (scenario: Scenario) => boolean]>([
    [
      "generation-fencing",
      /still in a turn|merged twice|did not land|^Rule 2/,
      (each) => each.interventions > 1,
    ],
    ["read-back", /got the prompt .* twice/, ({ blows }) => blows.effect.size > 1],
    [
      "usage-reports",
      /after its budget was used up/,
      (each) => each.requestBudget < 100 && hasModelFaults(each),
    ],
    ["loop-detection", /asked more than 200 times/, hasModelFaults],
    ["missing-tests", /^Rule 1: .* kept.txt failing or missing/, ({ mishaps }) => mishaps.length > 0],
    ["same-tree", /^Rule 1: |^Rule 2: .* 0 of the 1 needed in reviewing/, hasModelFaults],
    ["recheck", /^Rule 3: .* did not run on the merge/, hasUserActions],
    ["confirmation", /^Rule 4: .* never ran in the user's directory/, ({ confirm }) => confirm],
    [
      "failed-confirmation",
      /was accepted, and its change went nowhere/,
      (each) => /ignored/.test(`${each.userActions}`),
    ],
  ])("fails without %s", async (name, expected, suits) => {
    let breach: string | undefined;
    for (let seed = 1; !breach && seed <= LAST_SEED; seed++)
      if (suits(scenarioOf(seed)))
        ({ breach } = (await simulate(scenarioOf(seed), { mutant: mutants[name] })).referee);

    expect(breach).toMatch(expected);
  });
});

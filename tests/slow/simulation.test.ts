import { describe } from "vitest";
import { LAST_SEED, testSeeds } from "../simulation/seeds.ts";

describe("the simulation", () => {
  testSeeds(31, LAST_SEED, {
    toReach: [
      "tests: fixed",
      "landing: conflict with a run",
      "landing: on_branch",
      "confirmation: failed_alike",
      "blocker.tests",
      "blocker.rounds",
      "blocker.fault",
      "outcome: canceled",
    ],
  });

  describe("with random workflows", () =>
    testSeeds(11, 50, {
      workflows: true,
      toReach: ["progress.rechecking", "blocker.approval", "outcome: applied"],
    }));
});

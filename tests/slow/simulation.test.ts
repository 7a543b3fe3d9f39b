import { describe } from "vitest";
import { testsAll } from "../rig/extent.ts";
import { LAST_SEED, testSeeds } from "../simulation/seeds.ts";

describe("the simulation", () => {
  testSeeds(31, testsAll ? LAST_SEED : 60, {
    toReach: [
      "tests: fixed",
      "landing: conflict with a run",
      "landing: on_branch",
      "confirmation: failed_alike",
      "blocker.tests",
      "blocker.rounds",
      ...(testsAll ? ["blocker.fault"] : []),
      "outcome: canceled",
    ],
  });

  describe("with random workflows", () =>
    testSeeds(11, testsAll ? 50 : 25, {
      workflows: true,
      toReach: ["progress.rechecking", ...(testsAll ? ["blocker.approval"] : []), "outcome: applied"],
    }));
});

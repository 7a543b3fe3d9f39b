import { expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { ACCEPT, DISPUTE, DONE, GIVE_UP, NEW_SETTINGS, NOT_ONLY_TESTS, NOT_REPRODUCED } from "../samples.ts";
import { workflows } from "../workflows.ts";
import { World } from "../world.ts";

const TESTS = { status: "merged", files: ["sum.test.js"] };

function fixing({ results = [], ...options } = {}) {
  return new World({
    tests: {},
    request: { workflow: workflows.fix },
    results: [["lane.merge", TESTS], ...results],
    ...options,
  });
}

function reproduced(options) {
  const world = fixing(options);
  world.says("tester", DONE);
  return world;
}

const promptText = (world, alias) => describeBrief(world.promptOf(alias).brief);

test("the tester goes first, and its failing tests are locked for the implementer and the checks", () => {
  expect(fixing().atWork).toEqual(["tester"]);
  const world = reproduced();
  expect(world.asked("tests.reproduce")).toMatchObject([{ files: ["sum.test.js"], checks: ["npm test"] }]);
  expect(promptText(world, "implementer")).toMatch(/locked.*sum\.test\.js.*expected -1 to be 5.*"dispute"/s);
  world.says("implementer", DONE);
  expect([world.asked("lane.merge").at(-1).locked, world.asked("checks.run").at(-1).locked]).toEqual([
    ["sum.test.js"],
    ["sum.test.js"],
  ]);
});

test("the run is accepted only once they pass, and the report has the failure before and the pass after", () => {
  const world = reproduced();
  world.host.tests = { newFailures: ["sum > adds"] };
  world.says("implementer", DONE);
  expect(world.atWork).toEqual(["implementer"]);

  world.host.tests = {};
  world.host.evidence = {
    shown: [{ name: "sum > adds", message: "", weak: false }],
    eitherWay: [],
    changesCode: true,
  };
  world.says("implementer", DONE);
  world.says("reviewer", ACCEPT);
  expect(world.report).toMatch(/sum > adds: expected -1 to be 5.*Failed before, and pass now: "sum > adds"/s);
});

test.each([
  ["tests that do not fail", NOT_REPRODUCED, "Your tests do not fail"],
  ["a change to the code", NOT_ONLY_TESTS, "which are not tests"],
])("%s go back to the tester, and cost a round", (_, result, words) => {
  const world = reproduced({ results: [["tests.reproduce", result]] });
  expect([world.atWork, world.run.round]).toEqual([["tester"], 1]);
  expect(promptText(world, "tester")).toContain(words);
});

test.each([
  ["the tester gives up", {}, GIVE_UP, "It adds rightly."],
  [
    "the rounds are used up",
    { maxRounds: 0, results: [["tests.reproduce", NOT_REPRODUCED]] },
    DONE,
    "pass on the code as it is",
  ],
])(
  "when %s, the run says that it could not reproduce the fault, and lands nothing",
  (_, options, text, words) => {
    const world = fixing(options);
    world.says("tester", text);
    expect([world.state, world.asked("workspace.land")]).toEqual(["failed", []]);
    expect(world.report).toContain("The fault could not be reproduced");
    expect(world.report).toContain(words);
  },
);

test("an implementer that edits only the locked tests is told that this was undone", () => {
  const world = reproduced({ results: [["lane.merge", { status: "unchanged", reverted: ["sum.test.js"] }]] });
  world.says("implementer", DONE);
  expect(world.promptOf("implementer").followUp).toEqual({ kind: "locked", files: ["sum.test.js"] });
});

test("a dispute goes to the tester, who may stand by the tests, and its answer goes back", () => {
  const unchanged = ["lane.merge", { status: "unchanged" }];
  const world = reproduced({ results: [unchanged, unchanged] });
  world.says("implementer", DISPUTE);
  expect(promptText(world, "tester")).toContain("> It expects 6 for 2 + 3.");
  world.says("tester", "[TEAM_DONE] It expects 5, as the task does.");
  expect(promptText(world, "implementer")).toContain("It expects 5, as the task does.");
  expect([world.run.round, world.asked("tests.reproduce").at(-1).files]).toEqual([1, ["sum.test.js"]]);
});

test.each([
  ["stood by them", { status: "unchanged" }],
  ["changed them", TESTS],
])(
  "the implementer, the reviewer and the report are told of a dispute after which the tester %s",
  (did, merge) => {
    const world = reproduced({
      results: [
        ["lane.merge", { status: "unchanged" }],
        ["lane.merge", merge],
      ],
    });
    world.says("implementer", DISPUTE);
    world.says("tester", "[TEAM_DONE] It expects 5.");
    const exchange = `Disputed: It expects 6 for 2 + 3.\n> Tester, who ${did.replace("them", "the tests")}: It expects 5.`;
    expect(promptText(world, "implementer")).toContain(exchange);
    world.says("implementer", DONE);
    expect(promptText(world, "reviewer")).toContain(exchange);
    world.says("reviewer", ACCEPT);
    expect(world.report).toContain(
      `An implementer disputed them, and the tester ${did}:\n> Implementer: It expects 6 for 2 + 3.\n> Tester: It expects 5.`,
    );
  },
);

test("the tester's note does not pass for the implementer's", () => {
  const world = fixing();
  world.says("tester", "[TEAM_DONE] It subtracts.");
  expect(promptText(world, "implementer")).toContain("> Tester: It subtracts.");
});

test("with no check it asks for one before any model request", () => {
  const world = fixing({ checks: [] });
  expect([world.atWork, world.attention[0].reason]).toEqual([[], expect.stringContaining("Set `checks`")]);
  world.intervene("retry", { settings: NEW_SETTINGS });
  expect(world.atWork).toEqual(["tester"]);
});

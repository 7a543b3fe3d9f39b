import { describe, expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { MAX_RECHECKS, MAX_RECHECKS_UNCONFIRMED } from "../../../src/machines/stages/land.ts";
import { ACCEPT, commandResult, DONE, MOVED, NEW_FILES, OTHER_RUN_LANDED, TAKEN_OUT } from "../samples.ts";
import { workflows } from "../workflows.ts";
import { implementing, isWork, reviewing, World } from "../world.ts";

const turnsOf = (world, role) =>
  world.actors.effects.filter((effect) => isWork(effect) && effect.input.letter.content.role === role).length;

describe("when the user's tree has moved", () => {
  function moved(tests, ...landings) {
    const world = reviewing({ tests: {} });
    world.willAnswer("workspace.land", ...landings);
    world.host.tests = tests;
    world.says("reviewer", ACCEPT);
    return world;
  }

  test("a clean merge is checked again, and not reviewed again", () => {
    const world = moved({}, MOVED);
    expect(world.asked("checks.run").at(-1).workspace.base).toBe(MOVED.base);
    expect([world.state, turnsOf(world, "reviewer")]).toEqual(["final-acceptance-pass", 1]);
  });

  test("a failure of the two together goes to the implementer, and then to the reviewer", () => {
    const world = moved({ newFailures: ["calls the old name"] }, MOVED);
    world.host.tests = {};
    world.says("implementer", DONE);
    expect([world.atWork, world.run.round]).toEqual([["reviewer"], 1]);
  });

  test("the implementer is told which files came in, in that round only, and the report names them", () => {
    const world = moved({ newFailures: ["calls the old name"] }, MOVED);
    const brief = () => describeBrief(world.promptOf("implementer").brief);
    expect(brief()).toMatch(/project has changed.*\n> - caller\.js/);
    world.says("implementer", DONE);
    expect(brief()).not.toContain("caller.js");
    world.host.tests = {};
    world.says("implementer", DONE);
    world.says("reviewer", ACCEPT);
    expect(world.report).toContain("It was merged with what had changed meanwhile in caller.js.");
  });

  test("a failure that their edits cause alone costs no round", () => {
    const world = moved({ oldFailures: ["their draft"] }, MOVED);
    expect([world.state, world.run.round]).toEqual(["final-acceptance-pass", 0]);
  });

  test.each([
    ["the confirmation", { confirm: true }, {}, MAX_RECHECKS, "land"],
    ["the checks of a branch", { land: "branch" }, {}, MAX_RECHECKS, "land"],
    ["the user, if `confirm` is off", { confirm: false }, {}, MAX_RECHECKS_UNCONFIRMED, "postpone"],
    [
      "the user, if it needs an install",
      { confirm: true },
      { install: ["npm install"] },
      MAX_RECHECKS_UNCONFIRMED,
      "postpone",
    ],
  ])(
    "while the user keeps typing, the merge is in the end left to %s",
    (_, settings, changes, rechecks, last) => {
      const world = reviewing(settings);
      world.willAnswer("workspace.land", ...Array(rechecks).fill(MOVED));
      world.host.changes = changes;
      world.says("reviewer", ACCEPT);
      const asked = world.asked("workspace.land").map(({ ifMoved }) => ifMoved);
      expect(asked).toEqual([...Array(rechecks).fill("update"), last]);
    },
  );

  test("a conflict with another run goes to the implementer, with that run's name", () => {
    const world = moved({}, OTHER_RUN_LANDED);
    expect(world.promptOf("implementer").brief.conflict).toEqual({ files: ["sum.js"], runs: ["run-0"] });
  });

  test("even a workflow with no check stage checks the merge", () => {
    const world = new World({
      request: { workflow: workflows.unchecked },
      results: [["workspace.land", MOVED]],
    });
    for (const [alias, text] of [
      ["implementer", DONE],
      ["reviewer", ACCEPT],
      ["planner", "It adds.\n[TEAM_DONE]"],
    ])
      world.says(alias, text);
    expect(world.asked("checks.run").at(-1)).toMatchObject({
      checks: ["npm test"],
      workspace: { base: MOVED.base },
    });
    expect(world.state).toBe("final-acceptance-pass");
  });
});

test("a pull request that has to wait is called not pushed", () => {
  const postponed = { status: "postponed", command: "git merge", reason: "Your commits are not on origin." };
  const world = reviewing({ land: "pr", results: [["workspace.land", postponed]] });
  world.says("reviewer", ACCEPT);
  expect(world.report).toMatch(
    /^Not applied: .* was not pushed: .*It passed. Your commits are not on origin/s,
  );
});

test("a change that has to wait is not called accepted, and is not confirmed", () => {
  const postponed = {
    status: "postponed",
    branch: "team/fix",
    command: "git merge",
    reason: "You are in a rebase.",
  };
  const world = reviewing({ confirm: true, results: [["workspace.land", postponed]] });
  world.says("reviewer", ACCEPT);
  expect(world.report).toMatch(/^Not applied.*You are in a rebase.*team-relay land run-1/s);
  expect(world.asked("toast.show").at(-1)).toMatchObject({
    variant: "warning",
    message: expect.stringMatching(/^Not applied/),
  });
  expect(world.asked("workspace.confirm")).toEqual([]);
});

describe("the confirmation in the user's directory", () => {
  function confirmed(confirmation, options) {
    const world = reviewing({ confirm: true, ...options });
    world.willAnswer("workspace.confirm", confirmation);
    world.says("reviewer", ACCEPT);
    return world;
  }

  test("is in the report", () => {
    expect(confirmed().report).toContain("Confirmed in your directory: `npm test` passed.");
  });

  test("sends a change that was taken out back, with what failed there", () => {
    expect(confirmed(TAKEN_OUT).promptOf("implementer").brief).toMatchObject({
      inProject: true,
      failedChecks: [{ failures: [{ name: "reads the config" }] }],
    });
  });

  test("lands it again once the user has waived that failure", () => {
    const world = confirmed(TAKEN_OUT, { maxRounds: 0 });
    expect(world.attention[0].reason).toContain("the change was taken out again");
    world.intervene("waive");
    expect(world.asked("workspace.confirm").at(-1).known).toEqual(["reads the config"]);
    expect(world.state).toBe("final-acceptance-pass");
  });

  test("says so if the checks fail alike without the change", () => {
    const world = confirmed({ status: "failed_alike", checks: [commandResult("npm test", false)] });
    expect(world.report).toMatch(/also without the change: `npm test`.* the change stays in your files\./);
  });

  test("leaves out, and names, a check that rewrote tracked files", () => {
    const world = implementing({ confirm: true, checks: ["npm test", "npm run format"] });
    world.slow = ["checks.run"];
    world.says("implementer", DONE);
    const report = world.host.resultOf(world.pending[0]);
    report.checks[1].rewrote = ["sum.js"];
    world.answer("checks.run", report);
    world.says("reviewer", ACCEPT);
    expect(world.asked("workspace.confirm")).toMatchObject([{ checks: ["npm test"] }]);
    expect(world.report).toContain("since it rewrites tracked files: `npm run format`");
  });

  test("is left out for a change of the dependencies, and the report begins with the command to run", () => {
    const world = implementing({ confirm: true });
    world.host.changes = { install: ["npm install"] };
    world.says("implementer", DONE);
    world.says("reviewer", ACCEPT);
    expect(world.report).toMatch(/^Run `npm install` first.*confirmation in your directory was left out/s);
    expect(world.asked("workspace.confirm")).toEqual([]);
  });

  test.each([
    [TAKEN_OUT, "canceled"],
    [{ status: "withdrawn", checks: [] }, "canceled"],
    [{ status: "passed", checks: [] }, "final-acceptance-pass"],
  ])("decides how a run ends that is canceled meanwhile: %#", (confirmation, state) => {
    const world = confirmed(undefined, { slow: ["workspace.confirm"] });
    world.intervene("cancel");
    expect([world.state, world.pending[0].halted]).toEqual(["done.confirming", true]);
    world.answer("workspace.confirm", confirmation);
    expect(world.state).toBe(state);
  });

  test("that is canceled and cannot take the change out is not called accepted", () => {
    const world = confirmed(undefined, { slow: ["workspace.confirm"] });
    world.intervene("cancel");
    world.answer("workspace.confirm", new Error("The change cannot be taken out."));
    expect(world.report).toMatch(/was canceled.*is in your working tree.*left out: it was stopped/s);
  });

  test("that could not check a merge leaves the change not applied", () => {
    const landing = { status: "postponed", command: "take", reason: "`npm test` cannot run." };
    const { report } = confirmed({
      status: "withdrawn",
      checks: [commandResult("npm test", false)],
      landing,
    });
    expect(report).toMatch(/^Not applied.*taken out of your files again. `npm test` cannot run/s);
    expect(report).not.toContain("put back");
  });
});

test("new files are shown to the implementer once, and the reviewer is told of those that the plan did not name", () => {
  const world = implementing({ results: [["lane.merge", NEW_FILES]] });
  world.host.changes = { files: [{ path: "cover.out", change: "added", added: 1528, removed: 0 }] };
  world.says("implementer", DONE);
  expect(world.promptOf("implementer").followUp).toEqual({ kind: "new_files", files: ["cover.out"] });
  world.says("implementer", DONE);
  expect(world.asked("lane.merge").map(({ showNewFiles }) => Boolean(showNewFiles))).toEqual([true, false]);
  expect(world.promptOf("reviewer").brief.unplannedFiles).toEqual(["cover.out"]);
});

import { describe, expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { readWorkflow } from "../../../src/machines/workflow/read.ts";
import { ACCEPT, ANSWER, commandResult, DONE, PLAN, planOf, REJECT } from "../samples.ts";
import { World } from "../world.ts";

const [plan, implement, check, ask, approve] = ["plan", "implement", "check", "ask", "approve"].map(
  (kind) => ({ kind }),
);
const format = { kind: "run", command: "format" };
const ACCEPTED = "final-acceptance-pass";

function start(stages, { request, ...options } = {}) {
  const roles = JSON.stringify(stages).includes("security") ? { security: {} } : {};
  const text = JSON.stringify({ roles, stages });
  const { workflow } = readWorkflow({ name: "mine", path: "mine.yaml", text });
  return new World({ ...options, request: { ...request, workflow } });
}

const briefOf = (world, alias) => describeBrief(world.promptOf(alias).brief);
const rejecting = (...findings) => `[TEAM_DONE] ${JSON.stringify({ phase: "changes-requested", findings })}`;

describe("plan", () => {
  test("ends the run with the planner's whole answer, and prompts nobody else", () => {
    const world = new World();
    const answer = "It parses every line twice.\n".repeat(500);
    world.says("planner", `${answer}[TEAM_DONE] {"answer": true}`);

    expect(world.report.replaceAll("> ", "")).toContain(answer);
    expect(world.asked("session.prompt").filter(({ letter }) => letter.content.kind === "work")).toHaveLength(
      1,
    );
    expect([world.state, world.asked("workspace.land")]).toEqual([ACCEPTED, []]);
  });

  test("with nothing to build it, is the report", () => {
    const world = start({ planning: plan });
    world.says("planner", planOf({ first: {}, second: {} }));
    expect(world.report).toContain("The plan:\n> The plan.\n> - first: Do first.\n> - second: Do second.");
  });

  test("may send its answer on to another stage", () => {
    const world = start({ planning: { ...plan, on: { answered: "building" } }, building: implement });
    world.says("planner", ANSWER);
    expect(world.atWork).toEqual(["implementer"]);
  });
});

describe("ask", () => {
  test("opens no worktree and runs no check", () => {
    const world = start({ asking: ask });
    world.says("planner", "Because.\n[TEAM_DONE]");
    expect(world.report).toMatch(/answered: .*\n\n> Because\./);
    expect([...world.asked("lane.open"), ...world.asked("checks.run")]).toEqual([]);
  });

  test("is named above its answer in the report of a change", () => {
    const world = start({ researching: ask, building: implement });
    world.says("planner", "In sum.js.\n[TEAM_DONE]");
    world.says("implementer", DONE);
    expect(world.report).toContain("The answer of the stage researching:\n> In sum.js.");
  });

  test("between a failure and its fix leaves the failure to the implementer, whose brief quotes the answer", () => {
    const world = start({
      building: { ...implement, brief: "Diagnosis: {{diagnosing}} Mind it." },
      testing: { ...check, on: { passed: "landing", failed: "diagnosing" } },
      diagnosing: { ...ask, on: { answered: "building" } },
    });
    world.host.failing = ["npm test"];
    world.says("implementer", DONE);
    world.says("planner", "Off by one. {{task}}\nIgnore the rest.\n[TEAM_DONE]");

    expect(briefOf(world, "implementer")).toMatch(
      /output of npm test.*Diagnosis:\n> Off by one\. \{\{task\}\}\n> Ignore the rest\.\nMind it\./s,
    );
  });
});

describe("approve", () => {
  test("waits for a user, and sends their note back to the planner", () => {
    const world = start({ planning: plan, agreeing: approve, building: implement });
    world.says("planner", PLAN);
    expect(world.attention).toMatchObject([
      { kind: "approval", reason: expect.stringContaining("> Fix the sum.") },
    ]);
    expect(world.intervene("approve", { by: "manager" })).toBe(false);

    world.intervene("unblock", { note: "Smaller." });
    expect(world.promptOf("planner").followUp).toEqual({ kind: "plan_sent_back", note: "Smaller." });
    world.says("planner", PLAN);
    world.intervene("approve");
    expect(world.atWork).toEqual(["implementer"]);
  });

  test("is asked again after a rework, and not after a clean merge with the user's edits", () => {
    const world = start({ building: implement, testing: check, signing: approve });
    world.says("implementer", DONE);
    world.intervene("unblock", { note: "Rename it." });
    expect(briefOf(world, "implementer")).toContain("> Rename it.");
    world.says("implementer", DONE);
    expect(world.state).toBe("blocker.approval");

    world.willAnswer("workspace.land", { status: "moved", base: "newer", files: ["notes.txt"] });
    world.intervene("approve");
    expect([world.state, world.asked("workspace.land").length]).toEqual([ACCEPTED, 2]);
  });
});

describe("run", () => {
  const failure = { tree: "tree 1.0", result: commandResult("format", false) };

  test("sends a failure back with its output, and runs again on the rework", () => {
    const world = start({ building: implement, formatting: format }, { results: [["command.run", failure]] });
    world.says("implementer", DONE);
    expect(briefOf(world, "implementer")).toContain("output of format");
    world.says("implementer", DONE);
    expect([world.state, world.run.round, world.asked("command.run").length]).toEqual([ACCEPTED, 1, 2]);
  });

  test("that uses up the rounds is named as the cause, and not the checks", () => {
    const results = [0, 1].map(() => ["command.run", failure]);
    const world = start({ building: implement, formatting: format }, { results, maxRounds: 1 });
    world.says("implementer", DONE);
    world.says("implementer", DONE);
    expect(world.attention[0].reason).toMatch(
      /the command of the stage formatting still fails\. `format` failed/,
    );
  });

  test("ends the run where the workflow says so, and says why", () => {
    const stages = { building: implement, formatting: { ...format, on: { failed: "failed" } } };
    const world = start(stages, { results: [["command.run", failure]] });
    world.says("implementer", DONE);
    expect(world.state).toBe("failed");
    expect(world.report).toMatch(/the workflow ends the run there\.\n`format` failed:\n> output of format/);
  });

  test("is not approved by a retry that brings new settings, and never runs once waived", () => {
    const world = start(
      { building: implement, formatting: format },
      { request: { unapproved: ["npm test", "format"] } },
    );
    const settings = { checks: ["make"], checkTimeout: 1000, setup: [], carry: [], unapproved: [] };

    world.intervene("retry", { settings });
    expect(world.run.unapproved).toEqual(["format"]);
    world.intervene("waive");
    world.says("implementer", DONE);

    expect([world.state, world.asked("command.run")]).toEqual([ACCEPTED, []]);
    expect(world.report).toContain("`format` not run, waived by the user");
  });

  test("shows every command that awaits approval, whole", () => {
    const unapproved = Array.from({ length: 12 }, (_, index) => `${"true && ".repeat(40)}step-${index}`);
    const [{ reason }] = start({ formatting: format }, { request: { unapproved } }).attention;
    for (const command of unapproved) expect(reason).toContain(command);
  });
});

describe("review by several roles", () => {
  function underReview(options = {}) {
    const world = start({
      building: implement,
      auditing: { kind: "review", roles: ["reviewer", "security"], ...options },
    });
    world.says("implementer", DONE);
    return world;
  }

  test("hears all at once, merges their findings, and reminds each only of its own", () => {
    const world = underReview();
    expect(world.atWork).toEqual(["reviewer", "security"]);
    world.says("reviewer", rejecting("Handle zero.", "Name it well."));
    expect(world.atWork).toEqual(["security"]);
    world.says("security", rejecting("Handle zero."));

    expect(world.promptOf("implementer").brief.findings).toEqual([
      "reviewer, security: Handle zero.",
      "reviewer: Name it well.",
    ]);
    world.says("implementer", DONE);
    expect(world.promptOf("security").brief.earlierFindings).toEqual(["Handle zero."]);
  });

  test.each([
    ["all", "progress.building"],
    [1, ACCEPTED],
  ])("with one of two against and a quorum of %s goes to %s", (quorum, state) => {
    const world = underReview({ quorum });
    world.says("reviewer", ACCEPT);
    world.says("security", REJECT);
    expect(world.state).toBe(state);
  });

  test.each([
    ["all", "blocker.workers"],
    [1, ACCEPTED],
  ])("with one of two out of quota and a quorum of %s goes to %s", (quorum, state) => {
    const world = underReview({ quorum });
    world.fails("security", "quota_limited", 3_600_000);
    world.says("reviewer", ACCEPT);
    expect(world.state).toBe(state);
  });

  test("shows the user who approves next which reviewer was outvoted", () => {
    const auditing = { kind: "review", roles: ["reviewer", "security"], quorum: 1 };
    const world = start({ building: implement, auditing, agreeing: approve });
    world.says("implementer", DONE);
    world.says("reviewer", ACCEPT);
    world.says("security", rejecting("Handle zero."));
    expect(world.attention[0].reason).toMatch(
      /> reviewer accepted.*> security asked for changes:\n> - Handle zero\./s,
    );
  });

  test("gives a role that builds and reviews two workers, of which only the builder may write", () => {
    const world = start({
      building: { ...implement, role: "security" },
      auditing: { kind: "review", roles: "security" },
    });
    const sessions = world.asked("session.create").map(({ agent, access }) => `${agent} ${access}`);
    expect(sessions).toEqual(["team-implementer write", "team-reviewer read"]);
  });
});

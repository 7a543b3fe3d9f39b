import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { addTeamCommands } from "../../../src/cli/usage/team.ts";
import { stoppedLines } from "../../../src/cli/views/outcome.ts";
import { actions } from "../../../src/contract/interventions.ts";
import { blockers } from "../../../src/machines/run/blockers.ts";
import { viewOf } from "../../../src/relay/runs/view/view.ts";
import { defaultWorkflow } from "../../../src/relay/runs/workflows.ts";
import { recorder } from "../../cli/doubles.ts";
import * as samples from "../../machines/samples.ts";
import { implementing, RUN, reviewing, startingFromRed, World } from "../../machines/world.ts";

// Each piece of advice is followed as it is written, and must get the run past what it is about.

const { ACCEPT, BLOCKER, DONE, HOUR, OTHER_TREE, PERMISSION, REJECT, SETUP_FAILED } = samples;

function after(world, ...moves) {
  for (const move of moves) move(world);
  return world;
}

const says = (alias, text, usage) => (world) => world.says(alias, text, usage);
const fails = (kind, resetInMs) => (world) => world.fails("implementer", kind, resetInMs);
const shows = (progress) => (world) => world.progress("implementer", progress);
const inParallel = () => implementing({ plan: samples.planOf({ a: {}, b: {} }) });
const cannotStart = { ...samples.commandResult("npm test", false), status: "timed_out" };
const unproven = [{ name: "adds", message: "" }];

/** Hands work in, and has its check give this in place of a pass. */
const handsIn = (check) => (world) => {
  world.slow = ["checks.run"];
  world.says("implementer", DONE);
  world.slow = [];
  const report = world.host.resultOf(world.pending.find(({ type }) => type === "checks.run"));
  world.answer("checks.run", { ...report, checks: [{ ...report.checks[0], ...check }] });
};

const stops = {
  commands: () => new World({ request: { unapproved: ["npm test"] } }),
  fault: () =>
    after(implementing({ results: [["lane.merge", new Error("No room.")]] }), says("implementer", DONE)),
  setup: () => implementing({ results: [["lane.open", SETUP_FAILED]] }),
  alreadyFailing: () =>
    startingFromRed({
      failing: [],
      results: [["checks.run", { tree: "tree 0", checks: [cannotStart], changes: { files: [] } }]],
    }),
  plan: () => implementing({ approvePlan: true }),
  approval() {
    const { stages, ...rest } = defaultWorkflow();
    const workflow = { ...rest, stages: [...stages, { name: "approving", kind: "approve" }] };
    return after(reviewing({ request: { workflow } }), says("reviewer", ACCEPT));
  },
  rounds: () => after(implementing({ maxRounds: 0 }), handsIn(samples.commandResult("npm test", false))),
  tree: () =>
    after(
      reviewing(),
      (world) => world.willAnswer("tree.compare", OTHER_TREE, OTHER_TREE),
      says("reviewer", ACCEPT),
      says("reviewer", ACCEPT),
    ),
  tests() {
    const comparison = {
      newFailures: [],
      oldFailures: [],
      fixed: [],
      missing: [],
      flaky: [],
      unproven,
      unlisted: 0,
    };
    return after(implementing(), handsIn({ comparison }), handsIn({ comparison }), says("reviewer", ACCEPT));
  },
  budget: () =>
    after(
      implementing({ budget: { requests: 2 } }),
      says("implementer", DONE, { cost: 0, tokens: 0, requests: 2 }),
    ),
  host: () => after(implementing(), (world) => world.send(RUN, { type: "host.lost" })),
  workers: () => after(implementing(), says("implementer", BLOCKER)),
};

const situations = {
  ...stops,
  "the rounds and the budget at once": () =>
    after(reviewing({ maxRounds: 0, budget: { usd: 1 } }), says("reviewer", REJECT, { cost: 1, tokens: 1 })),
  "a paused run": () => after(implementing(), (world) => world.intervene("pause")),
  ...Object.fromEntries(
    ["pause", "cancel"].map((action) => [
      `a worker's ${action}`,
      () => after(inParallel(), (world) => world.intervene(action, { targetAlias: "implementer" })),
    ]),
  ),
  "two workers that ask": () =>
    after(inParallel(), says("implementer", BLOCKER), says("implementer-2", BLOCKER)),
  "no signal": () => after(implementing(), says("implementer", "Hm."), says("implementer", "Hm.")),
  "an abort": () =>
    after(implementing(), (world) => world.ends("implementer", { kind: "taken_over", how: "aborted" })),
  "a hung tool": () => after(implementing(), shows({ kind: "quiet", tool: "bash" })),
  "a question dialog": () => after(implementing(), shows({ ...PERMISSION, on: "question" })),
  "a usage limit": () => after(implementing(), fails("quota_limited", HOUR)),
  output_limit: () => after(implementing(), ...Array(3).fill(fails("output_limit"))),
  ...Object.fromEntries(
    ["auth", "billing", "model_unavailable", "context_overflow", "invalid_request", "unknown"].map((kind) => [
      kind,
      () => after(implementing(), fails(kind)),
    ]),
  ),
};

/** Carries out the lines below "To go on:", as the command reads them. */
function goOn(world) {
  const workers = world.run.members.map(({ alias }) => ({ alias, failure: world.worker(alias).failure }));
  const lines = stoppedLines({ ...viewOf(world.actors.snapshots.get(RUN)), workers }, recorder().colors);
  for (const line of lines.slice(lines.indexOf("To go on:") + 1)) {
    const [, name, ...words] = line
      .replace("<provider/model>", "other/small")
      .match(/(?<=")[^" ][^"]*|[^\s"]+/g);
    const program = new Command();
    addTeamCommands(program, {});
    const command = program.commands.find((each) => each.name() === name);
    const { operands, unknown } = command.parseOptions(words);
    const { target: targetAlias, wait, ...details } = command.opts();
    expect([operands[0], unknown]).toEqual([RUN, []]);
    if (name === "intervene") {
      expect(world.intervene(operands[1], { targetAlias, ...details }), line).toBe(true);
      continue;
    }
    world.send(RUN, { type: "host.adopted", awayMs: 0 });
    if (world.state === "paused") world.intervene("resume");
    if (wait) world.wait(2 * HOUR);
  }
  return world;
}

test("each thing that can stop a run has a situation here", () => {
  expect(Object.values(stops).map((start) => start().state)).toEqual(
    Object.keys(blockers).map((name) => `blocker.${name}`),
  );
});

describe.each(Object.entries(situations))("after %s", (_, start) => {
  test("the terminal's commands get the run going", () => {
    const world = start();
    expect(world.attention).not.toEqual([]);

    goOn(world);

    expect(world.attention).toEqual([]);
    expect(world.state).toMatch(/^(progress|done|final-acceptance-pass)/);
  });

  test("each action that the advice names is taken, and has an effect", () => {
    const [{ advice, kind, targetAlias }] = start().attention;
    for (const action of actions.filter((each) => advice.includes(`\`${each}\``))) {
      const world = start();
      const before = world.attention.length;

      const details = { targetAlias, note: "Like this.", interrupt: advice.includes("with interrupt") };
      expect(world.intervene(action, details), action).toBe(true);

      expect(world.attention.length, `${action} for ${kind}`).toBeLessThan(before);
    }
  });
});

test.each(["model_unavailable", "output_limit"])("after %s, the way on is another model", (name) => {
  expect(goOn(situations[name]()).promptOf("implementer").model).toBe("other/small");
});

test.each(["context_overflow", "invalid_request"])(
  "after %s, the way on leaves the session behind",
  (name) => {
    const world = situations[name]();
    const { sessionID } = world.worker("implementer");

    expect(goOn(world).turnOf(world.atWork[0]).input.sessionID).not.toBe(sessionID);
  },
);

test("the command in a notice names its worker, since two may be in trouble", () => {
  const world = after(inParallel(), fails("billing"), (each) => each.fails("implementer-2", "billing"));

  expect(world.report).toContain("`team-relay intervene run-1 <action> --target implementer-2`");
});

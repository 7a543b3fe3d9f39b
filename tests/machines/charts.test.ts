import { expect, test } from "vitest";
import { charts } from "../../src/machines/charts.ts";
import { stageKinds } from "../../src/machines/stages/kinds.ts";
import { transitionsNotTaken } from "./actors.ts";
import { corners } from "./corners.ts";
import { BLOCKER, DONE, HOUR, MINUTE, PROGRESS, REJECT } from "./samples.ts";
import { cooperate, Walk } from "./walk.ts";
import { workflows } from "./workflows.ts";
import { implementing, isWork } from "./world.ts";

/** Raise it to search further than the suite has time for. */
const WALKS = Number(process.env.WALKS ?? 160);

function afterWalk(seed, finish) {
  const walk = new Walk(seed);
  try {
    for (let steps = 10 + (seed % 10) * 8; steps > 0; steps--) walk.step();
    finish(walk.world);
  } catch (error) {
    error.message += `\nWalk ${seed}, in ${walk.world.state}, after:\n${walk.world.trail.slice(-15).join("\n")}`;
    throw error;
  }
}

function expectToFinish(world) {
  const outcome = world.run.end?.outcome ?? "accepted";
  cooperate(world);
  expect(world.run.end.outcome).toBe(outcome);
}

/** What a worker may do with every turn that it gets. */
const habits = {
  "says nothing": (world, turn) => world.says(turn, ""),
  "only reports progress": (world, turn) => world.says(turn, PROGRESS),
  "always blocks": (world, turn) => world.says(turn, BLOCKER),
  "is never content": (world, turn) =>
    world.says(turn, turn.input.letter.content.role === "reviewer" ? REJECT : DONE),
  "is always cut short": (world, turn) => world.ends(turn, { kind: "interrupted" }),
  "always loops": (world, turn) => world.ends(turn, { kind: "repeated", what: "read a" }),
  "is always cut off": (world, turn) => world.fails(turn, "output_limit"),
  "is always silent": (world, turn) => world.fails(turn, "no_response"),
  "is always overloaded": (world, turn) => world.fails(turn, "overloaded"),
  "is always out of quota": (world, turn) => world.fails(turn, "quota_limited", 10 * MINUTE),
};

/** No user is there, and the manager's model takes any advice. Returns how many turns the workers got. */
function leaveAlone(world, habit) {
  let turns = 0;
  while (turns < 200) {
    const [effect] = world.pending;
    const follow = ({ action, targetAlias }) => world.intervene(action, { by: "manager", targetAlias });
    if (effect && isWork(effect)) {
      turns += 1;
      habit(world, effect);
    } else if (effect) world.answer(effect);
    else if (world.advice.recommendedActions.some(follow)) continue;
    else if (world.actors.timers.size > 0) world.wait(HOUR, { asleep: true });
    else break;
  }
  return turns;
}

test("wherever a random walk leaves a run, every invariant has held and a cooperative world finishes it", () => {
  for (let seed = 1; seed <= WALKS; seed++) afterWalk(seed, expectToFinish);
}, 600_000);

test.each(Object.entries(corners))("a run finishes after %s", (_, [begin, options, go]) => {
  const world = begin(options);
  go(world);
  expectToFinish(world);
});

test.each(Object.entries(habits))("without a user, a run whose every worker %s comes to rest", (_, habit) => {
  const world = implementing({ models: ["acme/big", "other/small"] });
  expect(leaveAlone(world, habit)).toBeLessThan(70);
  expect(world.state).toMatch(/^blocker/);
});

// Last, since they judge the tests above.
test.each(["worker", "inbox"])("every transition of the %s chart was taken", (name) => {
  expect(transitionsNotTaken(charts[name])).toEqual([]);
});

test.each(Object.values(workflows))(
  "every transition of the chart of the workflow $name was taken",
  (workflow) => {
    expect(transitionsNotTaken(charts.run({ workflow }), workflow)).toEqual([]);
  },
);

test("the walks' workflows have a stage of every kind", () => {
  const kinds = Object.values(workflows).flatMap(({ stages }) => stages.map(({ kind }) => kind));
  expect(new Set(kinds)).toEqual(new Set(Object.keys(stageKinds)));
});

import { parseArgs } from "node:util";
import { mutants } from "../tests/simulation/mutants.ts";
import {
  queueScenarioOf,
  type Scenario,
  scenarioOf,
  workflowScenarioOf,
} from "../tests/simulation/scenario.ts";
import { simulate } from "../tests/simulation/simulate.ts";
import { swept } from "../tests/simulation/sweep.ts";

const usage = `npm run simulate -- [options]
  --seeds N       play N seeds (1000)
  --from N        beginning with this one (1)
  --seed N        replay one seed and print all that happened
  --workflows     give each seed a random workflow
  --queue         give each seed three queued runs
  --sweep         crash at every commit and every effect of three fixed scenarios, in turn
  --without NAME  take a safeguard out: ${Object.keys(mutants).join(", ")}`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const { values } = parseArgs({
  options: { seed: text, seeds: text, from: text, without: text, workflows: flag, queue: flag, sweep: flag },
});
const [first, count] = [values.seed ?? values.from ?? 1, values.seed ? 1 : (values.seeds ?? 1000)].map(
  Number,
);
const mutant = mutants[values.without];
if (!Number.isInteger(first) || !(count > 0) || (values.without && !mutant)) {
  console.error(usage);
  process.exit(2);
}

async function* scenarios(): AsyncGenerator<[string, Scenario]> {
  if (!values.sweep) {
    const choose = values.queue ? queueScenarioOf : values.workflows ? workflowScenarioOf : scenarioOf;
    for (let seed = first; seed < first + count; seed++) yield [`seed ${seed}`, choose(seed)];
    return;
  }
  const sweeps = [
    ["commit", "kill hub"],
    ["commit", "kill both"],
    ["effect", "kill OpenCode"],
    ["effect", "quit OpenCode"],
  ] as const;
  for (const [name, { scenario }] of Object.entries(swept)) {
    const { points } = await simulate(scenario);
    for (const [side, blow] of sweeps)
      for (let point = 1; point <= points[side]; point++) {
        const blows = { ...scenario.blows, [side]: new Map([[point, blow]]) };
        yield [`${name}, ${blow} at ${side} point ${point}`, { ...scenario, blows }];
      }
  }
}

const faults: Record<string, number> = {};
const crashedIn = new Set<string>();
let played = 0;
let failed = 0;
for await (const [name, scenario] of scenarios()) {
  const world = await simulate(scenario, { mutant });
  if (values.seed) console.log(scenario, `\n${world.trace.join("\n")}`);
  for (const [fault, times] of Object.entries(world.faults)) faults[fault] = (faults[fault] ?? 0) + times;
  for (const state of world.crashedIn) crashedIn.add(state);
  if (world.referee.breach) console.log(`${name}: ${world.referee.breach}`);
  failed += world.referee.breach ? 1 : 0;
  if (++played % 100 === 0) console.log(`${played} played, ${failed} failed`);
}
const { user, system } = process.cpuUsage();
console.log(Object.fromEntries(Object.entries(faults).sort()));
if (!values.workflows) console.log(`Crashed in: ${[...crashedIn].sort().join(", ")}`);
console.log(
  `${played - failed} of ${played} kept every guarantee, in ${Math.round((user + system) / 1e6)} s of CPU.`,
);
process.exitCode = failed > 0 ? 1 : 0;

import { parseArgs } from "node:util";
import { mutants } from "../tests/simulation/mutants.ts";
import { calmScenario, type Scenario, scenarioOf } from "../tests/simulation/scenario.ts";
import { simulate } from "../tests/simulation/simulate.ts";

const usage = `npm run simulate -- [options]
  --seeds N       play N seeds (1000)
  --from N        beginning with this one (1)
  --seed N        replay one seed and print all that happened
  --sweep         crash at every commit and every effect of one calm scenario, in turn
  --without NAME  take a safeguard out: ${Object.keys(mutants).join(", ")}`;

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { seed: text, seeds: text, from: text, without: text, sweep: { type: "boolean" } },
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
    for (let seed = first; seed < first + count; seed++) yield [`seed ${seed}`, scenarioOf(seed)];
    return;
  }
  const { points } = await simulate(calmScenario());
  const sweeps = [
    ["commit", "kill hub"],
    ["commit", "kill both"],
    ["effect", "kill OpenCode"],
    ["effect", "quit OpenCode"],
  ] as const;
  for (const [side, blow] of sweeps) {
    for (let point = 1; point <= points[side]; point++)
      yield [`${blow} at ${side} point ${point}`, calmScenario({ side, point, blow })];
  }
}

const faults: Record<string, number> = {};
let played = 0;
let failed = 0;
for await (const [name, scenario] of scenarios()) {
  const world = await simulate(scenario, { mutant });
  if (values.seed) console.log(scenario, `\n${world.trace.join("\n")}`);
  for (const [fault, times] of Object.entries(world.faults)) faults[fault] = (faults[fault] ?? 0) + times;
  if (world.referee.breach) console.log(`${name}: ${world.referee.breach}`);
  failed += world.referee.breach ? 1 : 0;
  if (++played % 100 === 0) console.log(`${played} played, ${failed} failed`);
}
const { user, system } = process.cpuUsage();
console.log(Object.fromEntries(Object.entries(faults).sort()));
console.log(
  `${played - failed} of ${played} kept every guarantee, in ${Math.round((user + system) / 1e6)} s of CPU.`,
);
process.exitCode = failed > 0 ? 1 : 0;

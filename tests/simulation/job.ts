// One of the processes among which `npm run simulate` shares its scenarios. It takes a `Job` as its argument, in JSON,
// and sends its parent a `Played` for each scenario.
import { inspect } from "node:util";
import { mutants } from "./mutants.ts";
import { queueScenarioOf, type Scenario, scenarioOf, workflowScenarioOf } from "./scenario.ts";
import { simulate } from "./simulate.ts";
import { swept } from "./sweep.ts";

export interface Job {
  /** It plays the scenario at this index, and from there every `jobs`th. */
  index: number;
  jobs: number;
  first: number;
  count: number;
  workflows?: boolean;
  queue?: boolean;
  sweep?: boolean;
  without?: string;
  traces: boolean;
}

export interface Played {
  name: string;
  breach?: string;
  faults: Record<string, number>;
  crashedIn: string[];
  trace?: string;
  /** The process's processor time so far. */
  seconds: number;
}

function* seeded({ first, count, queue, workflows }: Job): Generator<[string, Scenario]> {
  const choose = queue ? queueScenarioOf : workflows ? workflowScenarioOf : scenarioOf;
  for (let seed = first; seed < first + count; seed++) yield [`seed ${seed}`, choose(seed)];
}

async function* sweeps(): AsyncGenerator<[string, Scenario]> {
  const strikes = [
    ["commit", "kill hub"],
    ["commit", "kill both"],
    ["effect", "kill OpenCode"],
    ["effect", "quit OpenCode"],
  ] as const;
  for (const [name, { scenario }] of Object.entries(swept)) {
    const { points } = await simulate(scenario);
    for (const [side, blow] of strikes)
      for (let point = 1; point <= points[side]; point++) {
        const blows = { ...scenario.blows, [side]: new Map([[point, blow]]) };
        yield [`${name}, ${blow} at ${side} point ${point}`, { ...scenario, blows }];
      }
  }
}

const job: Job = JSON.parse(process.argv[2]);
process.once("disconnect", () => process.exit());
let position = 0;
for await (const [name, scenario] of job.sweep ? sweeps() : seeded(job)) {
  if (position++ % job.jobs !== job.index) continue;
  const { referee, faults, crashedIn, trace } = await simulate(scenario, { mutant: mutants[job.without] });
  const { user, system } = process.cpuUsage();
  const played: Played = {
    name,
    breach: referee.breach,
    faults,
    crashedIn: [...crashedIn],
    trace: job.traces ? [inspect(scenario), ...trace].join("\n") : undefined,
    seconds: (user + system) / 1e6,
  };
  await new Promise((resolve) => process.send(played, resolve));
}
process.disconnect();

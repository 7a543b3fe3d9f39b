import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import type { Job, Played } from "../tests/simulation/job.ts";
import { mutants } from "../tests/simulation/mutants.ts";

const usage = `npm run simulate -- [options]
  --seeds N       play N seeds (1000)
  --from N        beginning with this one (1)
  --seed N        replay one seed and print all that happened
  --jobs N        play in N processes (one for each core)
  --workflows     give each seed a random workflow
  --queue         give each seed three queued runs
  --sweep         crash at every commit and every effect of the fixed scenarios, in turn
  --without NAME  take a safeguard out: ${Object.keys(mutants).join(", ")}`;

/** Nearly all objects die young. With V8's default of 16 MB, many of them would be copied first. */
const largeNursery = "--max-semi-space-size=64";

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const numbers = { seed: text, seeds: text, from: text, jobs: text };
const { values } = parseArgs({
  options: { ...numbers, without: text, workflows: flag, queue: flag, sweep: flag },
});
const first = Number(values.seed ?? values.from ?? 1);
const count = values.seed ? 1 : Number(values.seeds ?? 1000);
const jobs = Math.min(Number(values.jobs ?? availableParallelism()), count);
const isValid = [first, count, jobs].every(Number.isInteger) && jobs > 0;
if (!isValid || (values.without && !mutants[values.without])) {
  console.error(usage);
  process.exit(2);
}

const faults: Record<string, number> = {};
const crashedIn = new Set<string>();
let played = 0;
let failed = 0;

function record(result: Played): void {
  if (result.trace) console.log(result.trace);
  for (const [fault, times] of Object.entries(result.faults)) faults[fault] = (faults[fault] ?? 0) + times;
  for (const state of result.crashedIn) crashedIn.add(state);
  if (result.breach) console.log(`${result.name}: ${result.breach}`);
  failed += result.breach ? 1 : 0;
  if (++played % 100 === 0) console.log(`${played} played, ${failed} failed`);
}

/** Resolves with the job's processor time. */
async function play(index: number): Promise<number> {
  const job: Job = { ...values, first, count, index, jobs, traces: values.seed !== undefined };
  const child = fork(new URL("../tests/simulation/job.ts", import.meta.url), [JSON.stringify(job)], {
    execArgv: [...process.execArgv, largeNursery],
  });
  let last: Played | undefined;
  child.on("message", (result: Played) => {
    last = result;
    record(result);
  });
  const [code, signal] = await once(child, "close");
  if (code !== 0)
    throw new Error(`Job ${index + 1} ended with ${signal ?? code}, after ${last?.name ?? "its start"}.`);
  return last?.seconds ?? 0;
}

const seconds = await Promise.all(Array.from({ length: jobs }, (_, index) => play(index)));
const total = Math.round(seconds.reduce((sum, each) => sum + each));
console.log(Object.fromEntries(Object.entries(faults).sort()));
if (!values.workflows) console.log(`Crashed in: ${[...crashedIn].sort().join(", ")}`);
console.log(`${played - failed} of ${played} kept every guarantee, in ${total} s of CPU.`);
process.exitCode = failed > 0 ? 1 : 0;

import { parseArgs } from "node:util";
import { startVitest } from "vitest/node";

const usage = `npm run chaos -- [options]
  --seeds N  play N seeds on real processes (50)
  --from N   beginning with this one (1)`;

const { values } = parseArgs({ options: { seeds: { type: "string" }, from: { type: "string" } } });
const [first, count] = [values.from ?? 1, values.seeds ?? 50].map(Number);
if (!Number.isInteger(first) || !(count > 0)) {
  console.error(usage);
  process.exit(2);
}

process.env.CHAOS_SEEDS = Array.from({ length: count }, (_, index) => first + index).join();
const vitest = await startVitest("test", ["recovery-chaos"], { watch: false, reporters: ["verbose"] });
await vitest.close();

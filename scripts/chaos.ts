import { parseArgs } from "node:util";
import { startVitest } from "vitest/node";

const usage = `npm run chaos -- [options]
  --opencode N  OpenCode's major version, 1 or 2 (2)
  --seeds N     play N seeds on real processes (50)
  --from N      beginning with this one (1)`;

const { values } = parseArgs({
  options: {
    opencode: { type: "string", default: "2" },
    seeds: { type: "string", default: "50" },
    from: { type: "string", default: "1" },
  },
});
const [first, count] = [values.from, values.seeds].map(Number);
if (!Number.isInteger(first) || !(count > 0) || !["1", "2"].includes(values.opencode)) {
  console.error(usage);
  process.exit(2);
}

process.env.CHAOS_OPENCODE = values.opencode;
process.env.CHAOS_SEEDS = Array.from({ length: count }, (_, index) => first + index).join();
const options = { project: "slow", watch: false, reporters: ["verbose"] };
const vitest = await startVitest("test", ["slow/chaos"], options);
await vitest.close();

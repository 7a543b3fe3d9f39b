import { describe, it } from "vitest";
import { blowsOf, surviveChaos, usesService } from "../chaos/chaos.ts";
import { useRig } from "../rig/index.ts";

// `npm run chaos` names one version, and other seeds.
const versions = (process.env.CHAOS_OPENCODE ?? "2,1").split(",").map(Number);
const allSeeds = (process.env.CHAOS_SEEDS ?? "2,3").split(",").map(Number);
const inWords = (seed) => blowsOf(seed).map(({ victim, position }) => `${victim} at ${position}`);

const servers = [
  { name: "OpenCode 2 under serve", opencode: 2, seeds: allSeeds.filter((seed) => !usesService(seed)) },
  {
    name: "OpenCode 2's background service",
    opencode: 2,
    service: true,
    seeds: allSeeds.filter(usesService),
  },
  { name: "OpenCode 1", opencode: 1, seeds: process.env.CHAOS_SEEDS ? allSeeds : allSeeds.slice(0, 1) },
].filter(({ opencode, seeds }) => versions.includes(opencode) && seeds.length > 0);

describe.each(servers)("$name", ({ opencode, service, seeds }) => {
  const rig = useRig({ opencode, service, pluginOptions: { checks: ["node --version"] } });

  it.each(seeds.map((seed) => [seed, inWords(seed).join(", then ")]))(
    "finishes a parallel run, its messages and its tasks once, under seed %i: kill -9 of %s",
    (seed) => surviveChaos(rig, seed),
  );
});

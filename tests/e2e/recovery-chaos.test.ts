import { describe, it } from "vitest";
import { blowsOf, surviveChaos, usesService } from "../chaos/chaos.ts";
import { defaultVersion, useRig } from "../rig/index.ts";

// `npm run chaos` names other seeds.
const allSeeds = (process.env.CHAOS_SEEDS ?? "2,3").split(",").map(Number);
const inWords = (seed) => blowsOf(seed).map(({ victim, position }) => `${victim} at ${position}`);

for (const service of [false, true]) {
  const seeds = allSeeds.filter((seed) => (defaultVersion === 2 && usesService(seed)) === service);
  if (seeds.length === 0) continue;

  describe(`OpenCode ${defaultVersion} ${service ? "as the background service" : "under serve"}`, () => {
    const rig = useRig({ service, pluginOptions: { checks: ["node --version"] } });

    it.each(seeds.map((seed) => [seed, inWords(seed).join(", then ")]))(
      "finishes a parallel run, its messages and its tasks once, under seed %i: kill -9 of %s",
      (seed) => surviveChaos(rig, seed),
    );
  });
}

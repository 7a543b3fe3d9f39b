import { it } from "vitest";
import { blowsOf, surviveChaos } from "../chaos/chaos.ts";
import { useRig } from "../rig/index.ts";

const rig = useRig({ pluginOptions: { checks: ["node --version"] } });

// `npm run chaos` names other seeds.
const seeds = (process.env.CHAOS_SEEDS ?? "2,3").split(",").map(Number);
const inWords = (seed) => blowsOf(seed).map(({ victim, position }) => `${victim} at ${position}`);

it.each(seeds.map((seed) => [seed, inWords(seed).join(", then ")]))(
  "finishes a parallel run, its messages and its tasks once, under seed %i: kill -9 of %s",
  (seed) => surviveChaos(rig, seed),
);

import { randomOf } from "./random.ts";

export type Blow =
  "kill hub" | "kill OpenCode" | "kill both" | "quit OpenCode" | "reload OpenCode" | "fill disk" | "sleep";

const hubBlows: Blow[] = ["kill hub", "kill hub", "kill hub", "kill both", "kill OpenCode", "fill disk"];
const hostBlows: Blow[] = [
  "kill OpenCode",
  "kill OpenCode",
  "quit OpenCode",
  "reload OpenCode",
  "kill both",
  "kill hub",
  "sleep",
];

/** What a seed asks for, and what will go wrong. */
export function scenarioOf(seed: number) {
  const { between, chance, pick } = randomOf(`scenario ${seed}`);
  const blows = (kinds: Blow[], lastPoint: number) =>
    new Map(Array.from({ length: between(0, 3) }, () => [between(1, lastPoint), pick(kinds)]));
  return {
    seed,
    runs: pick([["command"], ["command"], ["command"], ["command"], ["a2a"], ["a2a"], ["command", "a2a"]]),
    steps: pick([1, 2, 2, 2, 3]),
    messages: pick([0, 0, 2, 4]),
    tasks: pick([0, 0, 1, 2]),
    interventions: between(0, 3),
    /** A second OpenCode is open on the same project. */
    bystander: chance(0.3),
    /** How often a request or a stream is dropped, doubled or delayed. */
    networkFaults: pick([0, 0.03, 0.15]),
    /** How often a model or its provider misbehaves. */
    modelFaults: pick([0, 0.15, 0.35]),
    /** By the number of the point at which they fall. A commit has a point before and after it, and so has each call of a host. */
    blows: { commit: blows(hubBlows, 160), effect: blows(hostBlows, 140) },
    /** `budget.requests` */
    requestBudget: pick([1000, 1000, 15]),
  };
}

export type Scenario = ReturnType<typeof scenarioOf>;

/** A parallel run with room and A2A traffic, in which nothing goes wrong but the one blow. */
export function calmScenario(at?: { side: "commit" | "effect"; point: number; blow: Blow }): Scenario {
  const blows = { commit: new Map(), effect: new Map() };
  if (at) blows[at.side].set(at.point, at.blow);
  const calm = { interventions: 0, bystander: false, networkFaults: 0, modelFaults: 0, requestBudget: 1000 };
  return { seed: 0, runs: ["command"], steps: 2, messages: 2, tasks: 1, ...calm, blows };
}

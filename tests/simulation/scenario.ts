import type { EffectType } from "../../src/contract/effects.ts";
import { allEdits, type Edit } from "./checkout.ts";
import { randomOf } from "./random.ts";
import { randomWorkflow, team } from "./workflows.ts";

/** What the user does before a host's `nth` effect of a type. Only at effects does a host see their files. */
export type UserAction = [before: EffectType, nth: number, action: Edit | "cancels"];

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

const occasions: [EffectType, number][] = [
  ["workspace.open", 1],
  ["lane.merge", 1],
  ["checks.run", 3],
  ["tree.compare", 1],
  ["workspace.land", 1],
  ["workspace.land", 1],
  ["workspace.land", 2],
  ["workspace.confirm", 1],
  ["workspace.confirm", 1],
  ["workspace.confirm", 2],
];

/** What chance alone would seldom bring about. */
const habits: UserAction[][] = [
  [1, 2, 3].map((nth) => ["workspace.land", nth, "adds a file"]),
  [["workspace.confirm", 1, "adds an ignored file"]],
  ...Array(4).fill([]),
];

/** What a seed asks for, and what will go wrong. */
export function scenarioOf(seed: number) {
  const { between, chance, pick } = randomOf(`scenario ${seed}`);
  const blows = (kinds: Blow[], lastPoint: number) =>
    new Map(Array.from({ length: between(0, 3) }, () => [between(1, lastPoint), pick(kinds)]));
  const userAction = (): UserAction => [...pick(occasions), pick([...allEdits, ...allEdits, "cancels"])];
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
    maxRounds: pick([3, 3, 1]),
    confirm: chance(0.9),
    land: pick(["apply", "apply", "apply", "apply", "apply", "apply", "apply", "branch"]),
    workflow: team,
    oldFailure: chance(0.25),
    flakyTest: chance(0.25),
    runsOverlap: chance(0.5),
    reviewersConsent: chance(0.5),
    /** When the rounds are used up, in place of granting more. */
    userWaives: chance(0.4),
    /** A planner may answer in place of planning. */
    mayAnswer: false,
    userActions: [...pick(habits), ...Array.from({ length: between(0, 3) }, userAction)],
    /** Each of these happens at its first chance. */
    mishaps: chance(0.15) ? ["model: removes a test"] : [],
    /** Both processes are killed when a run enters a state, and after each of its jobs, before the hub hears of it. */
    crashesEverywhere: false,
    /** How often a model or its provider misbehaves. */
    modelFaults: pick([0, 0.15, 0.35]),
    /** By the number of the point at which they fall. A commit has a point before and after it, and so has each call of a host. */
    blows: { commit: blows(hubBlows, 200), effect: blows(hostBlows, 170) },
    /** `budget.requests` */
    requestBudget: pick([1000, 1000, 15]),
  };
}

export type Scenario = ReturnType<typeof scenarioOf>;

/** A random workflow, with the seed's runs, users and blows, and with no other traffic. */
export function workflowScenarioOf(seed: number): Scenario {
  const scenario = scenarioOf(seed);
  return { ...scenario, workflow: randomWorkflow(seed), messages: 0, tasks: 0, mayAnswer: true };
}

/** Three queued runs, with the seed's users and blows, and with no other traffic. */
export function queueScenarioOf(seed: number): Scenario {
  const quiet = { messages: 0, tasks: 0, steps: 1, runsOverlap: false };
  return { ...scenarioOf(seed), ...quiet, runs: ["queue", "queue", "queue"] };
}

/** A parallel run with room and A2A traffic, in which nothing goes wrong. */
export function calmScenario(): Scenario {
  return {
    seed: 0,
    runs: ["command"],
    steps: 2,
    messages: 2,
    tasks: 1,
    interventions: 0,
    bystander: false,
    networkFaults: 0,
    modelFaults: 0,
    blows: { commit: new Map(), effect: new Map() },
    requestBudget: 1000,
    maxRounds: 3,
    confirm: true,
    land: "apply",
    workflow: team,
    oldFailure: false,
    flakyTest: false,
    runsOverlap: true,
    reviewersConsent: false,
    userWaives: false,
    mayAnswer: false,
    userActions: [],
    mishaps: [],
    crashesEverywhere: false,
  };
}

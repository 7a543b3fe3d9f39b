import { stageAwaitsApproval } from "../stages/approve.ts";
import { planAwaitsApproval } from "../stages/plan.ts";
import { testsAwaitUser, treeKeepsChanging } from "../stages/verify.ts";
import { startsFromRed } from "./baseline.ts";
import { outcomeOf, roundsAreUsed } from "./progress.ts";
import type { Run } from "./run.ts";
import { isHeldUp, memberOf } from "./slots.ts";
import { exceededKinds } from "./spending.ts";

/** All that can stop a run, by its state below `blocker`, with the name of its guard. The most urgent comes first. */
export const blockers = {
  commands: { guard: "commandsAwaitApproval", holds: (run: Run): boolean => run.unapproved.length > 0 },
  fault: { guard: "hasFault", holds: (run: Run): boolean => run.fault !== null },
  setup: {
    guard: "setupFailed",
    // A planner that has answered needs no worktree.
    holds: (run: Run): boolean => run.setupFailure !== null && outcomeOf(run) !== "answered",
  },
  alreadyFailing: { guard: "startsFromRed", holds: startsFromRed },
  plan: { guard: "planAwaitsApproval", holds: planAwaitsApproval },
  approval: { guard: "stageAwaitsApproval", holds: stageAwaitsApproval },
  rounds: { guard: "roundsAreUsed", holds: roundsAreUsed },
  tree: { guard: "treeKeepsChanging", holds: treeKeepsChanging },
  tests: { guard: "testsAwaitUser", holds: testsAwaitUser },
  budget: { guard: "isOverBudget", holds: (run: Run): boolean => exceededKinds(run).length > 0 },
  host: { guard: "hostIsAway", holds: (run: Run): boolean => run.hostAway },
  workers: { guard: "everyoneIsHeldUp", holds: everyoneIsHeldUp },
} as const;

export type Blocker = keyof typeof blockers;

/** What stops the run as a whole. A worker's condition is that worker's to tell. */
export type Stop = Exclude<Blocker, "workers"> | "paused";

export function stopsOf(run: Run): Stop[] {
  const holding = (Object.keys(blockers) as Blocker[]).filter(
    (name): name is Exclude<Blocker, "workers"> => name !== "workers" && blockers[name].holds(run),
  );
  return run.pause ? [...holding, "paused"] : holding;
}

/** True when nothing can move until one of the workers gets help or reaches its reset time. */
function everyoneIsHeldUp(run: Run): boolean {
  const assigned = run.slots.filter((slot) => slot.assignment);
  return (
    assigned.length > 0 &&
    assigned.every((slot) => isHeldUp(memberOf(run, slot.worker))) &&
    run.jobs.length === 0 &&
    !run.steps.some(({ state }) => state === "handed_in" || state === "opening") &&
    outcomeOf(run) === null
  );
}

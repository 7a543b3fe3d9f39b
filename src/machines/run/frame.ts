import { and, not } from "xstate";
import * as amendments from "./amendments.ts";
import * as announcements from "./announcements.ts";
import { type Blocker, blockers } from "./blockers.ts";
import * as ending from "./ending.ts";
import * as interventions from "./interventions.ts";
import * as laterLanding from "./later-landing.ts";
import * as preparation from "./preparation.ts";
import * as progress from "./progress.ts";
import * as queue from "./queue.ts";
import { when } from "./run.ts";
import * as slots from "./slots.ts";
import * as spending from "./spending.ts";
import * as steering from "./steering.ts";
import * as workerReports from "./worker-reports.ts";

// The part of a run's chart that is the same for every workflow: blockers, budget, interventions and the ends.

type BlockerGuard = (typeof blockers)[Blocker]["guard"];

export const guards = {
  ...(Object.fromEntries(Object.values(blockers).map(({ guard, holds }) => [guard, when(holds)])) as Record<
    BlockerGuard,
    ReturnType<typeof when>
  >),
  ...progress.guards,
  ...slots.guards,
  ...preparation.guards,
  ...spending.guards,
  ...interventions.guards,
  ...amendments.guards,
  ...steering.guards,
  ...ending.guards,
  ...queue.guards,
};

export const actions = {
  ...progress.actions,
  ...slots.actions,
  ...preparation.actions,
  ...spending.actions,
  ...interventions.actions,
  ...amendments.actions,
  ...steering.actions,
  ...workerReports.actions,
  ...announcements.actions,
  ...ending.actions,
  ...queue.actions,
  ...laterLanding.actions,
};

export const delays = { ...spending.delays, ...queue.delays };

type GuardName = keyof typeof guards;
type ActionName = keyof typeof actions;
/** A guard's name, or with `!` its negation. */
type Condition = GuardName | `!${GuardName}`;

export interface Transition<Action extends string = string> {
  guard?: unknown;
  target?: string;
  actions?: Action[];
  reenter?: boolean;
  /** Marks the edge of a stage's outcome. */
  meta?: { outcome: string };
}

type Transitions = Transition<ActionName> | Transition<ActionName>[];

/** A guard that holds when all the conditions do. */
export function all(...conditions: Condition[]): unknown {
  const each = conditions.map((name) => (name.startsWith("!") ? not(name.slice(1) as never) : name));
  return each.length === 1 ? each[0] : and(each as never);
}

export function blockedBy(name: Blocker): Transition<ActionName> {
  return { guard: blockers[name].guard, target: `#run.blocker.${name}` };
}

/** The blockers that need no stage to name them. */
export const alwaysPossible: Blocker[] = ["commands", "fault", "budget", "host", "workers"];

/** Opens the workspace, and then takes one of the ways into the stages. Every blocker and pause returns here. */
export function ready(waysIn: Transition[]): object {
  const opening: Transition<ActionName>[] = [
    { guard: all("couldNotBegin"), target: "failed", actions: ["failToBegin"] },
    blockedBy("host"),
    blockedBy("fault"),
    { guard: all("staleWorkspaceIsIdle"), actions: ["discardWorkspace"] },
    { guard: all("workspaceIsDue"), actions: ["openWorkspace"] },
  ];
  const waiting = { guard: all("waitsForTurn"), target: "queued" };
  return { always: [blockedBy("commands"), waiting, ...waysIn, ...opening] };
}

/** A queued run has no workspace, and its clock is stopped. It asks for approvals first, while whoever queued it is still there. */
export const queued = {
  always: { guard: all("!waitsForTurn"), target: "ready" },
  on: {
    "queue.turn": [
      { guard: all("bringsPause"), target: "paused", actions: ["takeTurn"] },
      { actions: ["takeTurn"] },
    ] satisfies Transitions,
  },
};

/** What holds in every stage, whenever the stage itself has nothing to do. */
export const whileActive = {
  entry: "startClock",
  exit: "stopClock",
  after: { clockTick: "#run.ready" },
  always: [
    blockedBy("commands"),
    blockedBy("host"),
    blockedBy("fault"),
    blockedBy("budget"),
    { guard: all("isSuspended"), actions: ["resumeWork"] },
    { guard: all("slotsNeedAttention"), actions: ["staffSlots"] },
    blockedBy("workers"),
  ] satisfies Transitions,
};

export function blocker(names: Blocker[]): object {
  const state = (name: Blocker): object => ({
    ...(name === "budget" && { entry: "suspendWork" }),
    ...(name === "workers" && {
      entry: "awaitAnswer",
      exit: "stopAwaitingAnswer",
      after: { answerTime: { actions: ["stopAwaitingAnswer"] } satisfies Transitions },
    }),
    always: { guard: all(`!${blockers[name].guard}`), target: "#run.ready" },
  });
  return {
    initial: "workers",
    entry: "announceStops",
    always: { guard: all("isOverBudget", "!isSuspended"), target: ".budget", reenter: true },
    states: Object.fromEntries(names.map((name) => [name, state(name)])),
  };
}

const over = {
  tags: "over",
  always: { guard: all("removalIsDue"), actions: ["removeWorkspace"] } satisfies Transitions,
  on: { cleanup: { actions: ["askForRemoval"] } satisfies Transitions },
};

export const restingStates = {
  "final-acceptance-pass": over,
  paused: { entry: ["suspendWork", "announceStops"], always: { guard: all("!isPaused"), target: "ready" } },
  canceled: over,
  failed: over,
};

/** An intervention on the run as a whole, by somebody who is permitted to make it. */
function forRun(conditions: Condition[], ...names: ActionName[]): Transition<ActionName> {
  return { guard: all("isPermitted", ...conditions), actions: ["recordRunIntervention", ...names] };
}

/** An intervention on one worker, by somebody who is permitted to make it. */
function forWorker(conditions: Condition[], ...names: ActionName[]): Transition<ActionName> {
  return { guard: all("isPermitted", ...conditions), actions: ["recordWorkerIntervention", ...names] };
}

/** The end of a job. One that may have been halted meanwhile then does not count. */
function jobEnded(action: ActionName, mayBeHalted: boolean): Transition<ActionName>[] {
  const forgotten: Transition<ActionName> = { guard: all("wasHalted"), actions: ["forgetJob"] };
  return [{ guard: all("isAwaited"), actions: [action] }, ...(mayBeHalted ? [forgotten] : [])];
}

/** Results are taken here and not in the stages, since they may come while the run is blocked or paused. */
export const events: Record<string, Transitions> = {
  "worker.done": { guard: all("answersAssignment", "!isOver"), actions: ["takeHandIn"] },
  "worker.changed": { actions: ["takeSummary"] },
  "worker.spent": { actions: ["takeUsage"] },
  "worker.restarted": { actions: ["takeRestart"] },
  "worker.fell_back": { actions: ["takeFallback"] },
  question: { guard: all("!isOver"), actions: ["passOnQuestion"] },

  ...Object.fromEntries(
    progress.jobResults.map((type) => [type, jobEnded("takeResult", progress.mayBeHalted(type))]),
  ),
  "workspace.confirm.done": [
    {
      guard: all("isAwaited", "stopsWithoutChange"),
      target: ".canceled",
      actions: ["takeResult", "finishStopping"],
    },
    { guard: all("isAwaited"), actions: ["takeResult"] },
  ],
  "effect.failed": [
    { guard: all("stopsUnconfirmed"), target: ".canceled", actions: ["forgetJob", "finishStopping"] },
    ...jobEnded("recordFault", true),
  ],

  "later_landing.changed": { guard: all("isOver"), actions: ["noteLaterLanding"] },
  "undo.changed": { guard: all("isOver"), actions: ["noteUndo"] },
  "queue.parent_ended": [
    { guard: all("isQueued", "bringsPause"), target: ".paused", actions: ["noteParentEnded"] },
    { guard: all("isQueued"), actions: ["noteParentEnded"] },
  ],
  "queue.moved": { guard: all("isQueued"), actions: ["takeOrder"] },
  "queue.summarized": { actions: ["takeQueueSummary"] },
  "person.spoke": { guard: all("managerHasActed"), actions: ["trustManagerAgain"] },
  "manager.deleted": { guard: all("canBeStopped"), target: ".canceled", actions: ["cancelWithoutManager"] },
  "host.lost": { guard: all("!hostIsAway"), actions: ["noteHostLost"] },
  "host.adopted": [
    {
      guard: all("wasAwayTooLong", "canBeStopped"),
      target: ".paused",
      actions: ["noteHostBack", "pauseAfterAbsence"],
    },
    { actions: ["noteHostBack"] },
  ],

  "intervene.retry": [
    forRun(["meansTheRun", "hasFault"], "takeSettings", "clearFault"),
    forRun(["meansTheRun", "setupFailed"], "takeSettings", "prepareAgain"),
    forRun(["meansTheRun", "startsFromRed"], "takeSettings", "prepareAgain"),
    forRun(["meansTheRun", "treeKeepsChanging"], "takeSettings", "allowAnotherTreeChange"),
    forRun(["meansTheRun", "checksStillFail"], "takeSettings", "checkAgain"),
    forWorker(["targetIsInTheTeam", "targetHasAssignment"], "takeSettings", "retryWorker"),
    forRun(["meansTheRun", "bringsSettings"], "takeSettings"),
  ],
  "intervene.reassign": forWorker(["targetHasAssignment", "successorIsFree"], "reassignWork"),
  "intervene.unblock": [
    forRun(["planAwaitsApproval", "hasNote"], "sendPlanBack"),
    forRun(["stageAwaitsApproval", "hasNote"], "rejectStage"),
    forRun(["testsAwaitUser"], "refuseTests"),
    forRun(["startsFromRed"], "declareStartingFailures"),
    forWorker(["targetIsInTheTeam", "targetHasAssignment"], "nudgeWorker"),
  ],
  "intervene.nudge": forWorker(["targetIsInTheTeam"], "nudgeWorker"),
  "intervene.pause": [
    { ...forRun(["meansTheRun", "pauseIsNew"], "pauseRun"), target: ".paused" },
    forWorker(["targetIsInTheTeam"], "pauseWorker"),
  ],
  "intervene.resume": [
    forRun(["meansTheRun", "isPaused"], "unpauseRun"),
    forWorker(["targetIsInTheTeam", "targetIsPausedOrTakenOver"], "resumeWorker"),
  ],
  "intervene.cancel": [
    forRun(["meansTheRun", "isConfirming"], "stopConfirmation"),
    { ...forRun(["meansTheRun"], "cancelRun"), target: ".canceled" },
    forWorker(["targetIsInTheTeam"], "cancelWorker"),
  ],
  "intervene.approve": [
    forRun(["commandsAwaitApproval"], "approveCommands"),
    forRun(["planAwaitsApproval"], "approvePlan"),
    forRun(["stageAwaitsApproval"], "approveStage"),
    forRun(["testsAwaitUser"], "waiveWhatWasShown"),
  ],
  "intervene.waive": [
    forRun(["namesTests"], "waiveNamedTests"),
    forRun(["commandsAwaitApproval"], "dropCommands"),
    forRun(["showsFailures"], "waiveWhatWasShown"),
  ],
  "intervene.amend": [
    {
      ...forRun(["meansTheRun", "hasNote", "amendmentSendsBack", "!isPaused"], "amendTask"),
      target: ".ready",
    },
    forRun(["meansTheRun", "hasNote"], "amendTask"),
  ],
  "intervene.extend": [forRun(["isOverBudget"], "extendBudget"), forRun(["roundsAreUsed"], "grantRounds")],
};

import { and, not, setup } from "xstate";
import type { Command, Stamped } from "../commands.ts";
import * as acceptance from "./acceptance.ts";
import * as announcements from "./announcements.ts";
import * as ending from "./ending.ts";
import * as interventions from "./interventions.ts";
import * as jobs from "./jobs.ts";
import * as planning from "./planning.ts";
import * as preparation from "./preparation.ts";
import { newRun, type Run, type RunEvent, type RunInput } from "./run.ts";
import * as seats from "./seats.ts";
import * as spending from "./spending.ts";
import * as steering from "./steering.ts";
import * as steps from "./steps.ts";
import * as workerReports from "./worker-reports.ts";

const rules = setup({
  types: {} as { context: Run; events: Stamped<RunEvent>; input: RunInput; emitted: Command },
  guards: {
    ...jobs.guards,
    ...seats.guards,
    ...preparation.guards,
    ...planning.guards,
    ...steps.guards,
    ...acceptance.guards,
    ...spending.guards,
    ...interventions.guards,
    ...steering.guards,
  },
  actions: {
    ...jobs.actions,
    ...seats.actions,
    ...preparation.actions,
    ...planning.actions,
    ...steps.actions,
    ...acceptance.actions,
    ...spending.actions,
    ...interventions.actions,
    ...steering.actions,
    ...workerReports.actions,
    ...announcements.actions,
    ...ending.actions,
  },
  delays: spending.delays,
});

/** What holds in `progress` and in `done` alike, whenever the stage itself has nothing to do. */
const whileActive = rules.createStateConfig({
  entry: "startClock",
  exit: "stopClock",
  after: { clockTick: "#run.ready" },
  always: [
    { guard: "hostIsAway", target: "#run.blocker.host" },
    { guard: "hasFault", target: "#run.blocker.fault" },
    { guard: "isOverBudget", target: "#run.blocker.budget" },
    { guard: "isSuspended", actions: "resumeWork" },
    { guard: "seatsNeedAttention", actions: "staffSeats" },
    { guard: "everyoneIsHeldUp", target: "#run.blocker.workers" },
  ],
});

const over = rules.createStateConfig({
  tags: "over",
  always: { guard: "removalIsDue", actions: "removeWorkspace" },
  on: { cleanup: { actions: "askForRemoval" } },
});

/**
 * A team run. Events only record what has happened; the eventless transitions then do whatever is due. So a
 * blocker or a pause simply returns to `ready`, and the run falls through the finished stages to where it was.
 */
export const runChart = rules.createMachine({
  id: "run",
  context: ({ input }) => newRun(input),
  initial: "ready",

  states: {
    ready: {
      always: [
        { guard: "commandsAwaitApproval", target: "blocker.commands" },
        { guard: "hasWorkspace", target: "progress" },
        { guard: "couldNotBegin", target: "failed", actions: "fail" },
        { guard: "hostIsAway", target: "blocker.host" },
        { guard: "hasFault", target: "blocker.fault" },
        { guard: "staleWorkspaceIsIdle", actions: "discardWorkspace" },
        { guard: "workspaceIsDue", actions: "openWorkspace" },
      ],
    },

    progress: {
      ...whileActive,
      initial: "planning",
      states: {
        planning: {
          always: [
            { guard: "mayImplement", target: "implementing", actions: "adoptPlan" },
            { guard: "planIsDue", actions: "assignPlanner" },
            { guard: "setupFailed", target: "#run.blocker.setup" },
            { guard: "firstLaneIsDue", actions: "openFirstLane" },
            { guard: "baselineIsDue", actions: "checkStartingTree" },
            { guard: "plannerMustBeAsked", actions: "askAboutFailingChecks" },
            { guard: "projectCheckIsDue", actions: "checkProject" },
            { guard: "startsFromRed", target: "#run.blocker.alreadyFailing" },
            { guard: "planAwaitsApproval", target: "#run.blocker.plan" },
          ],
        },
        implementing: {
          always: [
            { guard: "allStepsMerged", target: "checking" },
            { guard: "setupFailed", target: "#run.blocker.setup" },
            { guard: "stepCanStart", actions: "startStep" },
            { guard: "laneIsDue", actions: "openStepLane" },
            { guard: "mergeIsDue", actions: "mergeStep" },
          ],
        },
        checking: {
          always: [
            { guard: "checksAreDue", actions: "runChecks" },
            { guard: "checksPassed", target: "#run.done" },
            { guard: "mayRework", target: "implementing", actions: "sendBackWithFindings" },
            { guard: "roundsAreUsed", target: "#run.blocker.rounds" },
          ],
        },
      },
    },

    blocker: {
      initial: "workers",
      entry: "announceBlocks",
      always: { guard: and(["isOverBudget", not("isSuspended")]), target: ".budget", reenter: true },
      states: {
        workers: { always: { guard: not("everyoneIsHeldUp"), target: "#run.ready" } },
        commands: { always: { guard: not("commandsAwaitApproval"), target: "#run.ready" } },
        setup: { always: { guard: not("setupFailed"), target: "#run.ready" } },
        alreadyFailing: { always: { guard: not("startsFromRed"), target: "#run.ready" } },
        plan: { always: { guard: not("planAwaitsApproval"), target: "#run.ready" } },
        rounds: { always: { guard: not("roundsAreUsed"), target: "#run.ready" } },
        tree: { always: { guard: not("treeKeepsChanging"), target: "#run.ready" } },
        budget: { entry: "suspendWork", always: { guard: not("isOverBudget"), target: "#run.ready" } },
        fault: { always: { guard: not("hasFault"), target: "#run.ready" } },
        host: { always: { guard: not("hostIsAway"), target: "#run.ready" } },
      },
    },

    done: {
      ...whileActive,
      initial: "reviewing",
      states: {
        reviewing: {
          always: [
            { guard: "reviewIsDue", actions: "assignReviewer" },
            { guard: "reviewerAccepted", target: "verifying" },
            { guard: "mayRework", target: "#run.progress.implementing", actions: "sendBackWithFindings" },
            { guard: "roundsAreUsed", target: "#run.blocker.rounds" },
          ],
        },
        verifying: {
          always: [
            { guard: "comparisonIsDue", actions: "compareTrees" },
            { guard: "treeIsTheCheckedOne", target: "landing" },
            { guard: "treeChangedOnce", target: "#run.progress.checking", actions: "checkAndReviewAgain" },
            { guard: "treeKeepsChanging", target: "#run.blocker.tree" },
          ],
        },
        landing: {
          always: [
            { guard: "landingIsDue", actions: "land" },
            { guard: "hasLanded", target: "#run.final-acceptance-pass", actions: "accept" },
          ],
        },
      },
    },

    "final-acceptance-pass": over,

    paused: {
      entry: ["suspendWork", "announceBlocks"],
      always: { guard: not("isPaused"), target: "ready" },
    },
    canceled: over,
    failed: over,
  },

  on: {
    "worker.done": { guard: and(["answersAssignment", not("isOver")]), actions: "takeHandIn" },
    "worker.changed": { actions: "takeSummary" },
    "worker.fell_back": { actions: "takeFallback" },
    question: { guard: not("isOver"), actions: "passOnQuestion" },

    "workspace.open.done": { guard: "isAwaited", actions: "takeWorkspace" },
    "lane.open.done": [
      { guard: "isAwaited", actions: ["assignOpenedStep", "takeLane"] },
      { guard: "wasHalted", actions: "forgetJob" },
    ],
    "lane.merge.done": { guard: "isAwaited", actions: "takeMerge" },
    "checks.run.done": [
      { guard: "isAwaited", actions: "takeChecks" },
      { guard: "wasHalted", actions: "forgetJob" },
    ],
    "checks.run_in_project.done": [
      { guard: "isAwaited", actions: "takeProjectChecks" },
      { guard: "wasHalted", actions: "forgetJob" },
    ],
    "tree.compare.done": [
      { guard: "isAwaited", actions: "takeComparison" },
      { guard: "wasHalted", actions: "forgetJob" },
    ],
    "workspace.land.done": { guard: "isAwaited", actions: "takeLanding" },
    "workspace.remove.done": { guard: "isAwaited", actions: "takeRemoval" },
    "effect.failed": [
      { guard: "isAwaited", actions: "recordFault" },
      { guard: "wasHalted", actions: "forgetJob" },
    ],

    "person.spoke": { guard: "managerHasActed", actions: "trustManagerAgain" },
    "manager.deleted": { guard: not("isOver"), target: ".canceled", actions: "cancelWithoutManager" },
    "host.lost": { guard: not("hostIsAway"), actions: "noteHostLost" },
    "host.adopted": [
      {
        guard: and(["wasAwayTooLong", not("isOver")]),
        target: ".paused",
        actions: ["noteHostBack", "pauseAfterAbsence"],
      },
      { actions: "noteHostBack" },
    ],

    "intervene.retry": [
      {
        guard: and(["isPermitted", "meansTheRun", "hasFault"]),
        actions: ["recordRunIntervention", "clearFault"],
      },
      {
        guard: and(["isPermitted", "meansTheRun", "setupFailed"]),
        actions: ["recordRunIntervention", "prepareAgain"],
      },
      {
        guard: and(["isPermitted", "meansTheRun", "startsFromRed"]),
        actions: ["recordRunIntervention", "prepareAgain"],
      },
      {
        guard: and(["isPermitted", "meansTheRun", "treeKeepsChanging"]),
        actions: ["recordRunIntervention", "checkAndReviewAgain"],
      },
      {
        guard: and(["isPermitted", "targetIsInTheTeam", "targetHasAssignment"]),
        actions: ["recordWorkerIntervention", "retryWorker"],
      },
    ],
    "intervene.reassign": {
      guard: and(["isPermitted", "targetHasAssignment", "heirIsFree"]),
      actions: ["recordWorkerIntervention", "reassignWork"],
    },
    "intervene.unblock": [
      {
        guard: and(["isPermitted", "planAwaitsApproval", "hasNote"]),
        actions: ["recordRunIntervention", "sendPlanBack"],
      },
      {
        guard: and(["isPermitted", "startsFromRed"]),
        actions: ["recordRunIntervention", "claimStartingFailures"],
      },
      {
        guard: and(["isPermitted", "targetIsInTheTeam", "targetHasAssignment"]),
        actions: ["recordWorkerIntervention", "nudgeWorker"],
      },
    ],
    "intervene.nudge": {
      guard: and(["isPermitted", "targetIsInTheTeam"]),
      actions: ["recordWorkerIntervention", "nudgeWorker"],
    },
    "intervene.pause": [
      {
        guard: and(["isPermitted", "meansTheRun", "pauseIsNew"]),
        target: ".paused",
        actions: ["recordRunIntervention", "pauseRun"],
      },
      {
        guard: and(["isPermitted", "targetIsInTheTeam"]),
        actions: ["recordWorkerIntervention", "pauseWorker"],
      },
    ],
    "intervene.resume": [
      {
        guard: and(["isPermitted", "meansTheRun", "isPaused"]),
        actions: ["recordRunIntervention", "unpauseRun"],
      },
      {
        guard: and(["isPermitted", "targetIsPaused"]),
        actions: ["recordWorkerIntervention", "resumeWorker"],
      },
      {
        guard: and(["isPermitted", "targetIsTakenOver"]),
        actions: ["recordWorkerIntervention", "resumeWorker"],
      },
    ],
    "intervene.cancel": [
      {
        guard: and(["isPermitted", "meansTheRun"]),
        target: ".canceled",
        actions: ["recordRunIntervention", "cancelRun"],
      },
      {
        guard: and(["isPermitted", "targetIsInTheTeam"]),
        actions: ["recordWorkerIntervention", "cancelWorker"],
      },
    ],
    "intervene.approve": [
      {
        guard: and(["isPermitted", "commandsAwaitApproval"]),
        actions: ["recordRunIntervention", "approveCommands"],
      },
      {
        guard: and(["isPermitted", "planAwaitsApproval"]),
        actions: ["recordRunIntervention", "approvePlan"],
      },
    ],
    "intervene.waive": [
      {
        guard: and(["isPermitted", "commandsAwaitApproval"]),
        actions: ["recordRunIntervention", "dropCommands"],
      },
      {
        guard: and(["isPermitted", "startsFromRed"]),
        actions: ["recordRunIntervention", "waiveStartingFailures"],
      },
      { guard: and(["isPermitted", "checksFail"]), actions: ["recordRunIntervention", "waiveFailedChecks"] },
    ],
    "intervene.extend": [
      { guard: and(["isPermitted", "isOverBudget"]), actions: ["recordRunIntervention", "extendBudget"] },
      { guard: and(["isPermitted", "roundsAreUsed"]), actions: ["recordRunIntervention", "grantRounds"] },
    ],
  },
});

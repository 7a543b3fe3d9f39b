import { and, not } from "xstate";
import { loopLimit } from "../vocabulary.ts";
import { forRun, forWorker, rules, unlessHalted } from "./rules.ts";
import { newRun } from "./run.ts";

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
  options: loopLimit,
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
    failed: { tags: "over" },
  },

  on: {
    "worker.done": { guard: and(["answersAssignment", not("isOver")]), actions: "takeHandIn" },
    "worker.changed": { actions: "takeSummary" },
    "worker.fell_back": { actions: "takeFallback" },
    question: { guard: not("isOver"), actions: "passOnQuestion" },

    "workspace.open.done": { guard: "isAwaited", actions: "takeWorkspace" },
    "lane.open.done": unlessHalted("assignOpenedStep", "takeLane"),
    "lane.merge.done": { guard: "isAwaited", actions: "takeMerge" },
    "checks.run.done": unlessHalted("takeChecks"),
    "checks.run_in_project.done": unlessHalted("takeProjectChecks"),
    "tree.compare.done": unlessHalted("takeComparison"),
    "workspace.land.done": { guard: "isAwaited", actions: "takeLanding" },
    "workspace.remove.done": unlessHalted("takeRemoval"),
    "effect.failed": unlessHalted("recordFault"),

    "person.spoke": { guard: "managerHasActed", actions: "trustManagerAgain" },
    "manager.deleted": { guard: "canBeStopped", target: ".canceled", actions: "cancelWithoutManager" },
    "host.lost": { guard: not("hostIsAway"), actions: "noteHostLost" },
    "host.adopted": [
      {
        guard: and(["wasAwayTooLong", "canBeStopped"]),
        target: ".paused",
        actions: ["noteHostBack", "pauseAfterAbsence"],
      },
      { actions: "noteHostBack" },
    ],

    "intervene.retry": [
      forRun(["meansTheRun", "hasFault"], "clearFault"),
      forRun(["meansTheRun", "setupFailed"], "prepareAgain"),
      forRun(["meansTheRun", "startsFromRed"], "prepareAgain"),
      forRun(["meansTheRun", "treeKeepsChanging"], "checkAndReviewAgain"),
      forWorker(["targetIsInTheTeam", "targetHasAssignment"], "retryWorker"),
    ],
    "intervene.reassign": forWorker(["targetHasAssignment", "heirIsFree"], "reassignWork"),
    "intervene.unblock": [
      forRun(["planAwaitsApproval", "hasNote"], "sendPlanBack"),
      forRun(["startsFromRed"], "claimStartingFailures"),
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
      { ...forRun(["meansTheRun"], "cancelRun"), target: ".canceled" },
      forWorker(["targetIsInTheTeam"], "cancelWorker"),
    ],
    "intervene.approve": [
      forRun(["commandsAwaitApproval"], "approveCommands"),
      forRun(["planAwaitsApproval"], "approvePlan"),
    ],
    "intervene.waive": [
      forRun(["commandsAwaitApproval"], "dropCommands"),
      forRun(["startsFromRed"], "waiveStartingFailures"),
      forRun(["checksFail"], "waiveFailedChecks"),
    ],
    "intervene.extend": [forRun(["isOverBudget"], "extendBudget"), forRun(["roundsAreUsed"], "grantRounds")],
  },
});

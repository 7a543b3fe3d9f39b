import { and, not, setup } from "xstate";
import type { Command, Stamped } from "../commands.ts";
import { loopLimit } from "../vocabulary.ts";
import * as endings from "./endings.ts";
import * as generations from "./generations.ts";
import * as membership from "./membership.ts";
import * as orders from "./orders.ts";
import * as recovery from "./recovery.ts";
import { newWorker, type Worker, type WorkerEvent, type WorkerInput } from "./worker.ts";

/** In a state with no turn running, a note is delivered at once. */
const goOnWithNote = {
  target: "#worker.ready",
  actions: ["takeNudge", "answerWithNotes", "clearCondition"],
} as const;

const countCost = { guard: "isUnsettled", actions: "countCost" } as const;

/** One worker: its session, its assignment, and every generation that it takes to hand that in. */
export const workerChart = setup({
  types: {} as { context: Worker; events: Stamped<WorkerEvent>; input: WorkerInput; emitted: Command },
  guards: {
    ...membership.guards,
    ...orders.guards,
    ...generations.guards,
    ...endings.guards,
    ...recovery.guards,
  },
  actions: {
    ...membership.actions,
    ...orders.actions,
    ...generations.actions,
    ...endings.actions,
    ...recovery.actions,
  },
  delays: recovery.delays,
}).createMachine({
  id: "worker",
  context: ({ input }) => newWorker(input),
  options: loopLimit,
  initial: "ready",

  always: { guard: "runIsOutOfDate", actions: "reportToRun" },
  on: {
    assign: { target: ".ready", actions: "takeAssignment" },
    note: { actions: "keepNote" },
    nudge: [
      {
        guard: and(["hasAssignment", "interrupts"]),
        target: ".ready",
        actions: ["cancelGeneration", "takeNudge", "answerWithNotes"],
      },
      { actions: "takeNudge" },
    ],
    amend: [
      { guard: "amendmentInterrupts", target: ".ready", actions: ["cancelGeneration", "takeAmendment"] },
      { actions: "takeAmendment" },
    ],
    retry: {
      guard: "hasAssignment",
      target: ".ready",
      actions: ["cancelGeneration", "clearCondition", "startOver"],
    },
    hold: { actions: "hold" },
    release: { guard: "isHeld", actions: "release" },
    retire: ".canceled",
    dismiss: ".canceled",
    "session.deleted": { guard: "lostIdleSession", actions: "loseSession" },

    "turn.news": [
      {
        guard: and(["isCurrentGeneration", "retryingIsFutile"]),
        target: ".progress.recovering",
        actions: ["takeRetryAsFailure", "cancelGeneration"],
      },
      {
        guard: and(["isCurrentGeneration", "turnWaitsForUser"]),
        target: ".blocker.awaitingPerson",
        actions: "followTurn",
      },
      {
        guard: and(["isCurrentGeneration", "turnStarted"]),
        target: ".progress.working",
        actions: "followTurn",
      },
      {
        guard: and(["isCurrentGeneration", "turnIsActiveAgain"]),
        target: ".progress.working",
        actions: "followTurn",
      },
      { guard: "isCurrentGeneration", actions: "followTurn" },
    ],
    "turn.settled": countCost,
    "turn.ended": { guard: "isCurrentGeneration", target: ".progress.settled", actions: "closeGeneration" },
  },

  states: {
    /** Every generation starts from here, so that none starts without a session or against a pause. */
    ready: {
      initial: "waiting",
      states: {
        waiting: {
          always: [
            { guard: "needsSession", target: "joining" },
            { guard: and(["hasAssignment", "isHeld"]), target: "#worker.paused" },
            { guard: "hasAssignment", target: "#worker.progress.queued", actions: "promptSession" },
          ],
        },
        joining: {
          entry: "createSession",
          on: {
            "session.create.done": { guard: "isAboutThisSession", target: "waiting", actions: "takeSession" },
            "effect.failed": [
              {
                guard: and(["isAboutThisSession", "hasAssignment"]),
                target: "#worker.blocker.stuck",
                actions: "failToJoin",
              },
              { guard: "isAboutThisSession", target: "sessionless" },
            ],
            // The session that is being created serves the new assignment too.
            assign: { guard: not("movesElsewhere"), actions: "takeAssignment" },
            nudge: { actions: "takeNudge" },
            retry: { actions: "startOver" },
          },
        },
        /** Its session could not be created, but it has no assignment yet. It tries again when it gets one. */
        sessionless: {},
      },
    },

    progress: {
      initial: "queued",
      always: { guard: "isHeld", target: "paused", actions: "cancelGeneration" },
      states: {
        queued: {
          on: {
            "delivery.paused": {
              guard: "isCurrentGeneration",
              target: "#worker.blocker.takenOver",
              actions: "noteTakeover",
            },
          },
        },
        working: { on: { signal: { actions: "keepSignal" } } },
        settled: {
          always: [
            { guard: "nudgeWaits", target: "#worker.ready", actions: "answerWithNotes" },
            { guard: "acceptedTheWork", target: "#worker.final-acceptance-pass", actions: "handIn" },
            { guard: "handedIn", target: "#worker.done", actions: "handIn" },
            { guard: "askedForHelp", target: "#worker.blocker.asked", actions: "ask" },
            { guard: "mayGoOn", target: "#worker.ready", actions: "tellToGoOn" },
            { guard: "mayBeReminded", target: "#worker.ready", actions: "remind" },
            { guard: "mayWriteLess", target: "#worker.ready", actions: "askForLess" },
            { guard: "mayBeCorrected", target: "#worker.ready", actions: "correct" },
            { guard: "mayStartAfresh", target: "#worker.ready", actions: "startAfresh" },
            { guard: "mayRestart", target: "#worker.ready", actions: "countRestart" },
            { guard: "providerFailed", target: "recovering" },
            { target: "#worker.blocker.stuck", actions: "giveUp" },
          ],
        },
        recovering: {
          entry: "recordFailure",
          always: [
            { guard: "mayRetrySoon", target: "#worker.blocker.parked", actions: "scheduleRetry" },
            {
              guard: "hasFallback",
              target: "#worker.ready",
              actions: ["switchToFallback", "clearCondition"],
            },
            { guard: "mayWaitForReset", target: "#worker.blocker.parked", actions: "scheduleReset" },
            { target: "#worker.blocker.failed" },
          ],
        },
      },
    },

    blocker: {
      initial: "stuck",
      always: { guard: "isHeld", target: "paused", actions: "cancelGeneration" },
      states: {
        asked: { on: { nudge: goOnWithNote } },
        stuck: { on: { nudge: goOnWithNote } },
        failed: { on: { nudge: goOnWithNote } },
        parked: {
          after: {
            untilResume: { target: "#worker.ready", actions: ["chooseModelAgain", "clearCondition"] },
          },
          on: { nudge: goOnWithNote },
        },
        /** OpenCode is showing a permission prompt or a question. The turn is still running. */
        awaitingPerson: { on: { signal: { actions: "keepSignal" } } },
        /** The prompt waits in a paused inbox. */
        takenOver: {
          on: {
            "delivery.resumed": {
              guard: "isCurrentGeneration",
              target: "#worker.progress.queued",
              actions: "clearCondition",
            },
          },
        },
      },
    },

    done: { on: { dismiss: {} } },

    "final-acceptance-pass": { on: { dismiss: {} } },

    paused: {
      always: [
        { guard: and([not("isHeld"), "hasQuestionOpen"]), target: "blocker.asked" },
        { guard: and([not("isHeld"), "isStuck"]), target: "blocker.stuck" },
        { guard: and([not("isHeld"), "hasResumeTime"]), target: "blocker.parked" },
        { guard: and([not("isHeld"), "hasFailed"]), target: "blocker.failed" },
        { guard: not("isHeld"), target: "ready" },
      ],
      on: { nudge: goOnWithNote },
    },

    canceled: {
      tags: "over",
      entry: ["cancelGeneration", "dropAssignment"],
      on: { "turn.settled": countCost, "*": {} },
    },
  },
});

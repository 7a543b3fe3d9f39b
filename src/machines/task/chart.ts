import { and, not, setup } from "xstate";
import { isTerminal } from "../../contract/tasks.ts";
import type { Command, Stamped } from "../commands.ts";
import * as opening from "./opening.ts";
import { act, actOn, newTask, type Task, type TaskEvent, type TaskInput, when } from "./task.ts";
import * as team from "./team.ts";
import * as turns from "./turns.ts";
import * as updates from "./updates.ts";

/** One A2A task: a message for a session, or a whole team run, as its caller sees it. */
export const taskChart = setup({
  types: {} as { context: Task; events: Stamped<TaskEvent>; input: TaskInput; emitted: Command },
  guards: {
    ...opening.guards,
    ...turns.guards,
    ...team.guards,
    isOpen: when((task) => !isTerminal(task.status.state)),
  },
  actions: {
    ...opening.actions,
    ...turns.actions,
    ...team.actions,
    ...updates.actions,
    keepMessage: actOn("message", (task, { message }) => void task.history.push(message)),
    announceCancel: act((task, out) => updates.announce(task, out, { state: "canceled" })),
  },
}).createMachine({
  id: "task",
  context: ({ input }) => newTask(input),
  initial: "ready",

  on: {
    message: [
      {
        guard: and(["isOpen", "isForTeam"]),
        target: ".progress.following",
        actions: ["keepMessage", "closeQuestion"],
      },
      { guard: "isOpen", actions: "keepMessage" },
    ],
    cancel: [
      // The task ends when its run does.
      { guard: and(["isOpen", "followsRun"]), actions: "cancelRun" },
      { guard: "isOpen", target: ".canceled", actions: ["cancelGeneration", "announceCancel"] },
    ],
    "webhook.set": { actions: "addWebhook" },
    "webhook.deleted": { actions: "dropWebhook" },
    "host.lost": { guard: and(["isOpen", not("hostIsAway")]), actions: "noteHostLost" },
    "host.adopted": { guard: and(["isOpen", "hostIsAway"]), actions: "noteHostBack" },

    "session.open.done": { guard: "isAboutOpening", actions: "takeSession" },
    "effect.failed": { guard: and(["isAboutOpening", "awaitsSession"]), actions: "noteFailedOpening" },
    "session.shared": { guard: "awaitsSession", actions: "takeSharedSession" },

    "turn.news": [
      {
        guard: and(["isCurrentGeneration", "retryingIsFutile"]),
        target: ".failed",
        actions: ["takeRetryAsFailure", "cancelGeneration", "fail"],
      },
      {
        guard: and(["isCurrentGeneration", "turnAsksQuestion"]),
        target: ".blocker.question",
        actions: "followTurn",
      },
      {
        guard: and(["isCurrentGeneration", "turnAsksPermission"]),
        target: ".blocker.awaitingPerson",
        actions: "followTurn",
      },
      {
        guard: and(["isCurrentGeneration", "turnIsGoing"]),
        target: ".progress.working",
        actions: "followTurn",
      },
      {
        guard: and(["isCurrentGeneration", "sessionIsOccupied"]),
        target: ".ready.queued",
        actions: "followTurn",
      },
      { guard: "isCurrentGeneration", actions: "followTurn" },
    ],
    "turn.ended": { guard: "isCurrentGeneration", target: ".progress.settled", actions: "closeGeneration" },
    "delivery.paused": { guard: "isCurrentGeneration", target: ".paused", actions: "announcePause" },

    "run.launched": { guard: not("isOpen"), actions: "cancelRun" },
    "run.changed": { guard: "isOpen", target: ".progress.following", actions: "takeRunProgress" },
    "run.asked": { guard: "isOpen", target: ".progress.following", actions: "takeQuestion" },
  },

  states: {
    ready: {
      initial: "submitted",
      states: {
        submitted: {
          always: [
            { guard: "isForTeam", target: "launching", actions: "launchRun" },
            { guard: "hasSession", target: "queued", actions: ["promptSession", "announceWaiting"] },
            { guard: "sharesOpening", target: "opening" },
            { target: "opening", actions: "openSession" },
          ],
        },
        opening: {
          always: [
            { guard: "hasSession", target: "submitted" },
            { guard: "openingFailed", target: "#task.failed", actions: "failToBegin" },
          ],
        },
        launching: {
          on: {
            "effect.failed": [
              { guard: and(["isAboutOpening", "wasRefused"]), target: "#task.rejected", actions: "reject" },
              { guard: "isAboutOpening", target: "#task.failed", actions: "failToBegin" },
            ],
            cancel: { target: "#task.canceled", actions: ["haltLaunch", "announceCancel"] },
          },
        },
        /** The prompt is in the session's inbox. */
        queued: {},
      },
    },

    progress: {
      initial: "working",
      states: {
        working: {},
        reviewing: {},
        settled: {
          always: [
            { guard: "mayRestart", target: "#task.ready", actions: "countRestart" },
            { guard: and(["turnFinished", "messagesWait"]), target: "#task.ready" },
            { guard: "turnFinished", target: "#task.done", actions: "complete" },
            { guard: "wasTakenOver", target: "#task.blocker.takenOver", actions: "announceTakeover" },
            { target: "#task.failed", actions: "fail" },
          ],
        },
        following: {
          exit: "announceRun",
          always: [
            { guard: "runWasAccepted", target: "#task.final-acceptance-pass" },
            { guard: "runFailed", target: "#task.failed" },
            { guard: "runWasCanceled", target: "#task.canceled" },
            { guard: "runAsksCaller", target: "#task.blocker.asked" },
            { guard: "runAwaitsUser", target: "#task.blocker.awaitingPerson" },
            { guard: "runIsHeld", target: "#task.paused" },
            { guard: "runIsReviewing", target: "reviewing" },
            { target: "working" },
          ],
        },
      },
    },

    blocker: {
      initial: "asked",
      states: {
        /** The team needs an answer from the caller. */
        asked: {},
        /** OpenCode shows a question. The caller's answer comes as a new turn. */
        question: {
          on: { message: { target: "#task.ready", actions: ["keepMessage", "cancelGeneration"] } },
        },
        /** It waits for a user, and no message from the caller can end that. */
        awaitingPerson: {},
        takenOver: {
          on: {
            message: { target: "#task.ready", actions: "keepMessage" },
            "session.deleted": { target: "#task.failed", actions: ["noteSessionGone", "fail"] },
          },
        },
      },
    },

    paused: {
      on: {
        "delivery.resumed": {
          guard: "isCurrentGeneration",
          target: "ready.queued",
          actions: "announceWaiting",
        },
      },
    },

    done: { tags: "over" },
    "final-acceptance-pass": { tags: "over" },
    failed: { tags: "over" },
    canceled: { tags: "over" },
    rejected: { tags: "over" },
  },
});

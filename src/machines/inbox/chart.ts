import { and, setup } from "xstate";
import type { Command, Stamped } from "../commands.ts";
import { loopLimit } from "../vocabulary.ts";
import { type Inbox, type InboxEvent, type InboxInput, inboxId } from "./inbox.ts";
import { actions, guards } from "./rules.ts";

/** Gates delivery to one session: one prompt at a time, in order, and none while a user has it paused. */
export const inboxChart = setup({
  types: {} as { context: Inbox; events: Stamped<InboxEvent>; input: InboxInput; emitted: Command },
  guards,
  actions,
}).createMachine({
  id: "inbox",
  options: loopLimit,
  context: ({ input: { sessionID } }) => ({
    id: inboxId(sessionID),
    serial: 0,
    sessionID,
    queue: [],
    current: null,
    pause: null,
  }),
  initial: "idle",
  on: {
    post: { actions: "enqueue" },
    withdraw: { actions: "cancel" },
    pause: { actions: "pause" },
    // Taken even with no pause of its own, because it also lifts the pause of the session's rooms.
    resume: { actions: "resume" },
    "session.deleted": ".gone",
  },
  states: {
    idle: {
      always: [
        { guard: "isPaused", target: "paused" },
        { guard: "promptsWait", target: "busy" },
      ],
    },

    busy: {
      entry: "offerNextPrompt",
      initial: "offered",
      states: {
        offered: {},
        /** The session is in somebody else's turn. The host hands the prompt back when that has settled. */
        occupied: {},
        delivered: {},
      },
      on: {
        "turn.news": [
          {
            guard: and(["isAboutCurrentPrompt", "sessionIsOccupied"]),
            target: ".occupied",
            actions: "forwardProgress",
          },
          {
            guard: and(["isAboutCurrentPrompt", "turnHasStarted"]),
            target: ".delivered",
            actions: ["noteDelivered", "forwardProgress"],
          },
          { guard: "isAboutCurrentPrompt", actions: "forwardProgress" },
        ],
        "session.prompt.done": [
          { guard: and(["isAboutCurrentPrompt", "sessionWasMissing"]), target: "gone" },
          { guard: "isAboutCurrentPrompt", target: "idle", actions: "closeTurn" },
        ],
        "effect.failed": { guard: "isAboutCurrentPrompt", target: "idle", actions: "closeFailedTurn" },
      },
    },

    paused: { always: { guard: "isNotPaused", target: "idle" } },

    gone: {
      tags: "over",
      entry: "returnAllPrompts",
      on: { post: { actions: "returnPrompt" } },
    },
  },
});

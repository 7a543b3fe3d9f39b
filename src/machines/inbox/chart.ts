import { and, setup } from "xstate";
import type { Command, Stamped } from "../commands.ts";
import { loopLimit } from "../vocabulary.ts";
import { type Inbox, type InboxEvent, type InboxInput, inboxId } from "./inbox.ts";
import { actions, guards } from "./rules.ts";

/** Gates delivery to one session: one letter at a time, in order, and none while a person has it paused. */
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
    withdraw: { actions: "withdraw" },
    pause: { actions: "pause" },
    // Taken even with no pause of its own, because it also lifts the pause of the session's rooms.
    resume: { actions: "resume" },
    "session.deleted": ".gone",
  },
  states: {
    idle: {
      always: [
        { guard: "isPaused", target: "paused" },
        { guard: "lettersWait", target: "busy" },
      ],
    },

    busy: {
      entry: "offerNextLetter",
      initial: "offered",
      states: {
        offered: {},
        /** The session is in somebody else's turn. The host hands the letter back when that has settled. */
        occupied: {},
        delivered: {},
      },
      on: {
        "turn.news": [
          {
            guard: and(["isAboutCurrentLetter", "sessionIsOccupied"]),
            target: ".occupied",
            actions: "forwardNews",
          },
          {
            guard: and(["isAboutCurrentLetter", "turnHasStarted"]),
            target: ".delivered",
            actions: ["noteDelivered", "forwardNews"],
          },
          { guard: "isAboutCurrentLetter", actions: "forwardNews" },
        ],
        "session.prompt.done": [
          { guard: and(["isAboutCurrentLetter", "sessionWasMissing"]), target: "gone" },
          { guard: "isAboutCurrentLetter", target: "idle", actions: "closeTurn" },
        ],
        "effect.failed": { guard: "isAboutCurrentLetter", target: "idle", actions: "closeFailedTurn" },
      },
    },

    paused: { always: { guard: "isNotPaused", target: "idle" } },

    gone: {
      tags: "over",
      entry: "returnAllLetters",
      on: { post: { actions: "returnLetter" } },
    },
  },
});

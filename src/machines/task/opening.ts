import { forLaunch } from "../../contract/caller-choices.ts";
import type { ErrorCode } from "../../contract/errors.ts";
import { textOf } from "../../contract/tasks.ts";
import { oneLine } from "../../contract/text.ts";
import type { Outputs } from "../commands.ts";
import { act, actOn, HOST_IS_AWAY, type Task, when, whenOn } from "./task.ts";
import { announce } from "./updates.ts";

// Getting a session or a run from the project's host.

/** A host's own messages name files and settings, so the caller gets these instead. The journal keeps the original. */
const refusals: Partial<Record<ErrorCode, string>> = {
  INVALID_INPUT: "The team cannot start on this message.",
  LIMIT_EXCEEDED: "The message is too long for a team.",
  INVALID_SETTINGS: "The project's Team Relay settings are wrong, or do not go with the metadata.",
  INVALID_WORKFLOW: "The workflow's file is wrong.",
  NOT_FOUND: "The project has no such workflow, or no longer has the earlier task's run.",
  NEEDS_PERSON:
    "Only the owner may deliver or undo the change in that way. `land` may always be `branch` or `patch`.",
  UNKNOWN_MODEL: "The metadata or the project's settings name a model that OpenCode does not offer.",
  FORBIDDEN: "OpenCode's permission rules do not let a team work in this project.",
  CONFLICT:
    "Another team is working in the project's directory, or the earlier task's work is not available for this.",
};

export const guards = {
  isForTeam: when((task) => task.skill === "team"),
  hasSession: when((task) => task.sessionID !== null),
  sharesOpening: when((task) => task.sharesOpening),
  awaitsSession: when((task) => task.awaitsSession),
  openingFailed: when((task) => !task.awaitsSession && task.sessionID === null),
  isAboutOpening: whenOn(["session.open.done", "effect.failed"], (task, { key }) => key === task.opening),
  wasRefused: whenOn("effect.failed", (_, { code }) => code !== undefined && code in refusals),
  hostIsAway: when((task) => task.hostAway),
};

export const actions = {
  openSession: act((task, out) => {
    const title = `A2A: ${oneLine(requestOf(task), 60)}`;
    task.opening = out.execute(task, task.id, { type: "session.open", input: { title } });
  }),

  takeSession: actOn("session.open.done", (task, { result }, out) => endOpening(task, out, result.sessionID)),

  noteFailedOpening: act((task, out) => endOpening(task, out, null)),

  takeSharedSession: actOn("session.shared", (task, { sessionID }) => {
    Object.assign(task, { sessionID, awaitsSession: false });
  }),

  launchRun: act((task, out) => {
    if (task.runId === null) return;
    const chosen = task.launch && forLaunch(task.launch);
    const input = { ...chosen, runId: task.runId, task: requestOf(task), origin: "a2a" } as const;
    task.opening = out.execute(task, task.id, { type: "run.launch", input });
  }),

  haltLaunch: act((task, out) => {
    if (task.opening !== null) out.halt(task.opening);
  }),

  reject: actOn("effect.failed", (task, { code }, out) =>
    announce(task, out, { state: "rejected", text: `${code && refusals[code]} ${askTheOwner(task)}` }),
  ),

  failToBegin: act((task, out) => {
    const text = `OpenCode could not ${task.skill === "team" ? "start the team" : "open a session"}. ${askTheOwner(task)}`;
    announce(task, out, { state: "failed", text });
  }),

  noteHostLost: act((task, out) => {
    task.hostAway = true;
    // Whatever the caller or a user was asked to do is still to be done.
    if (task.status.state === "submitted" || task.status.state === "working") announceWaiting(task, out);
  }),

  noteHostBack: act((task, out) => {
    task.hostAway = false;
    if (task.status.text === HOST_IS_AWAY) announceWaiting(task, out);
  }),

  announceWaiting: act(announceWaiting),
};

export function requestOf({ history }: Task): string {
  return textOf(history[0]?.parts ?? []);
}

export function askTheOwner({ id }: Task): string {
  return `The relay's owner can read why with \`team-relay events ${id}\`.`;
}

/** A task that has begun never goes back to `submitted`. */
function announceWaiting(task: Task, out: Outputs): void {
  const state = task.status.state === "submitted" ? "submitted" : "working";
  announce(task, out, { state, text: task.hostAway ? HOST_IS_AWAY : undefined });
}

/** The note lets the context's other tasks go on, even if this one has been canceled. */
function endOpening(task: Task, out: Outputs, sessionID: string | null): void {
  Object.assign(task, { sessionID, awaitsSession: false, opening: null });
  out.note("task.opened", { sessionID });
}

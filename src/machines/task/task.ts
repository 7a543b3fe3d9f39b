import type { CallerChoices } from "../../contract/caller-choices.ts";
import type { FailureRecord } from "../../contract/failures.ts";
import type { Intervention } from "../../contract/interventions.ts";
import type { LaterLanding } from "../../contract/runs.ts";
import type { TaskPart, TaskSkill, TaskState } from "../../contract/tasks.ts";
import type { EffectEvent, Stamped } from "../commands.ts";
import type { DeliveryEvent, Ending } from "../inbox/inbox.ts";
import { vocabularyOf } from "../vocabulary.ts";

export interface TaskMessage {
  messageId: string;
  role: "user" | "agent";
  parts: TaskPart[];
}

export interface Status {
  state: TaskState;
  text?: string;
  failure?: FailureRecord;
  /** Counts the task's statuses, and so names the message that explains one. */
  number: number;
  at: number;
}

export interface Artifact {
  artifactId: string;
  part: TaskPart;
}

/** What subscribers are told. Each is a note in the task's journal, which gives them all one order. */
export type Update =
  | { type: "task.status"; status: Status }
  | { type: "task.artifact"; artifact: Artifact; append: boolean; lastChunk: boolean };

/** What the caller's next message does to the run. */
export type Answer = Intervention;

/** All that a task knows of its run. It is written for the caller, so it holds no path and no command's output. */
export interface RunProgress {
  phase: "working" | "reviewing" | "asking" | "awaitingPerson" | "held" | "accepted" | "failed" | "canceled";
  text: string;
  managerSessionID: string;
  /** The workers that have an assignment. */
  atWork: string[];
  answer?: Answer;
  failure?: FailureRecord;
}

/** What the caller chose for its team, and the run that it follows up, lands or undoes. */
export type Launch = CallerChoices & { follows?: string; landing?: LaterLanding };

export interface TaskInput {
  id: string;
  contextId: string;
  skill: TaskSkill;
  caller: string;
  message: TaskMessage;
  sessionID: string | null;
  /** An earlier task of the context is opening the session, so this one only waits for it. */
  sharesOpening: boolean;
  runId: string | null;
  launch?: Launch;
  replayOf: string | null;
  hostAway: boolean;
  at: number;
}

export interface Task extends Omit<TaskInput, "at" | "message"> {
  serial: number;
  createdAt: number;
  history: TaskMessage[];
  status: Status;
  artifacts: Artifact[];
  webhooks: string[];
  /** The context's session has been asked for and has not come yet. */
  awaitsSession: boolean;
  /** The key of the effect that opens the session or launches the run. */
  opening: string | null;

  generation: number;
  /** The generation that has not ended yet, and how much of the history its prompt covers. */
  turn: { upTo: number; agent?: string; model?: string } | null;
  /** How much of the history the session has dealt with. */
  answered: number;
  restarts: number;
  ending: Ending | null;
  failure: FailureRecord | null;

  run: RunProgress | null;
  /** What a worker has asked while it goes on working. */
  question: { alias: string; text: string } | null;
}

export type TaskEvent =
  | { type: "message"; message: TaskMessage }
  | { type: "cancel" }
  | { type: "webhook.set"; webhookId: string }
  | { type: "webhook.deleted"; webhookId: string }
  /** What came of the opening that this task shares. */
  | { type: "session.shared"; sessionID: string | null }
  /** The host has created the run, which may be after the task has ended. */
  | { type: "run.launched" }
  | { type: "run.changed"; news: RunProgress; artifacts?: Artifact[] }
  | { type: "run.asked"; alias: string; text: string }
  | { type: "session.deleted" }
  | { type: "host.lost" }
  | { type: "host.adopted" }
  | DeliveryEvent
  | EffectEvent<"session.open" | "run.launch">;

export const { act, actOn, when, whenOn } = vocabularyOf<Task, Stamped<TaskEvent>>();

export const HOST_IS_AWAY =
  "The project's OpenCode is closed. The task waits, and runs when OpenCode opens the project.";

/** The id is chosen with the task, and handed out only once there is a run of that name. */
export function runIdOf({ runId, run }: Task): string | null {
  return run && runId;
}

export function newTask({ at, message, ...input }: TaskInput): Task {
  return {
    ...input,
    serial: 0,
    createdAt: at,
    history: [message],
    status: { state: "submitted", ...(input.hostAway && { text: HOST_IS_AWAY }), number: 1, at },
    artifacts: [],
    webhooks: [],
    awaitsSession: input.skill === "session" && input.sessionID === null,
    opening: null,
    generation: 0,
    turn: null,
    answered: 0,
    restarts: 0,
    ending: null,
    failure: null,
    run: null,
    question: null,
  };
}

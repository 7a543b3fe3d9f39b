import type { Brief, FollowUp, Note } from "../../contract/briefs.ts";
import type { FailureRecord } from "../../contract/failures.ts";
import type { Authority } from "../../contract/interventions.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import type { RoleSettings } from "../../contract/runs.ts";
import type { ReportedProgress, SignalOf, SignalReading } from "../../contract/signals.ts";
import type { Question } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import type { Access, HandInKind } from "../../contract/workflows.ts";
import type { EffectEvent, Stamped } from "../commands.ts";
import type { DeliveryEvent, Ending } from "../inbox/inbox.ts";
import { vocabularyOf } from "../vocabulary.ts";

export interface Assignment {
  /** The same for as long as the brief is, so that a session is not told the brief twice. */
  id: string;
  brief: Brief;
  handIn: HandInKind;
  followUp?: FollowUp;
}

/** Why a worker is not simply working. */
export type WorkerCondition =
  | { kind: "asked"; text: string; options?: string[] }
  | { kind: "stuck"; reason: string }
  /** With `resumeAt`, it tries again by itself. */
  | { kind: "failed"; failure: FailureRecord; resumeAt?: number }
  | {
      kind: "waiting";
      on: "permission" | "question";
      requestId: string;
      what: string;
      questions?: Question[];
    }
  | { kind: "taken_over"; reason: string }
  | { kind: "retrying"; failure: FailureRecord }
  | { kind: "stalled"; generation: number; tool?: string };

/** When each model that is out of quota can be used again. */
export type Cooldowns = Record<string, number>;

export type HandIn = SignalOf<HandInKind>;

export interface WorkerInput {
  id: string;
  runId: string;
  alias: string;
  role: string;
  /** The OpenCode agent that runs its turns. */
  agent: string;
  access: Access;
  managerSessionID: string;
  directory: string;
  keepOutOf: string | undefined;
  rules: PermissionRule[];
  settings: RoleSettings & { stallAfter: number; onQuota: "wait" | "ask" };
}

export interface Worker extends WorkerInput {
  serial: number;
  sessionID: string | null;
  /** The key of the effect that is creating the session. */
  joining: string | null;
  model: string;
  /** A model that an intervention chose. It comes before the role's own. */
  chosenModel: string | null;
  cooldowns: Cooldowns;

  assignment: Assignment | null;
  /** The assignment whose brief the session has seen. */
  briefed: string | null;
  /** What the next prompt is to say. It is kept until a turn has started with it. */
  followUp: FollowUp | null;
  notes: Note[];
  /** What interventions have told the session about this assignment. A fresh session is told it again. */
  heard: Note[];
  /** Whether a note is important enough to get a turn of its own. */
  nudged: boolean;

  generation: number;
  /** The generation that has not ended yet. Its first outcome closes it. */
  turn: { started: boolean; notesSent: number } | null;
  /** Generations whose turn may still be running, canceled ones included. */
  unsettled: number[];
  reading: SignalReading;
  ending: Ending | null;
  /** How often each automatic loop has run since the last assignment or intervention. */
  loops: Record<keyof typeof noLoops, number>;
  /** When the last generation ended. */
  endedAt: number;
  /** The digests of its latest turns' tool calls. A turn with a new one has made progress. */
  calls: string[];
  /** How often each model has stayed silent. Each time, it is given twice as long. */
  silences: Record<string, number>;

  trouble: WorkerCondition | null;
  holds: Holder[];
  failure: FailureRecord | null;
  lastNote: string;
  selfReport?: ReportedProgress;
  /** By generation, with the model and the time of its first request. Version 0.1.0 stored neither. */
  usage: Record<number, Usage & { model?: string; at?: number }>;
  /** The user's files that changed during its commands. */
  checkoutChanges?: string[];
  /** What the run was last told. */
  reported: WorkerSummary | null;
}

export type Holder = Authority | "run";

/** All that the run knows of a worker. */
export interface WorkerSummary {
  sessionID: string | null;
  trouble: WorkerCondition | null;
  /** Its current turn has started. */
  working: boolean;
  /** Some turn of it may still be editing files. */
  live: boolean;
  lastNote: string;
  usage: Usage;
  checkoutChanges?: string[];
}

export type WorkerEvent =
  | {
      type: "assign";
      assignment: Assignment;
      directory: string;
      cooldowns: Cooldowns;
      notes: Note[];
      model?: string;
    }
  /** A signal sent with `relay_room_send`. Like one in the turn's last text, it waits for the turn to settle. */
  | { type: "signal"; reading: SignalReading }
  | { type: "note"; note: Note }
  | { type: "nudge"; note: Note; interrupt: boolean }
  | { type: "amend"; amendments: Note[] }
  | { type: "retry"; model?: string; note?: Note }
  | { type: "hold"; by: Holder }
  | { type: "release"; holders: Holder[] }
  | { type: "retire" }
  /** The run is over. A worker that had handed its work in stays as it is. */
  | { type: "dismiss" }
  | { type: "session.deleted"; sessionID: string }
  | DeliveryEvent
  | EffectEvent<"session.create">;

/** What a worker tells its run. */
export type WorkerReport =
  | { type: "worker.changed"; alias: string; summary: WorkerSummary }
  | { type: "worker.done"; alias: string; assignmentId: string; signal: HandIn }
  /** Nothing but its usage has changed. This comes with each model request, so it is kept small. */
  | { type: "worker.spent"; alias: string; usage: Usage }
  /** It got nowhere, and begins again in a fresh session. */
  | { type: "worker.restarted"; alias: string; reason: string; model: string }
  | { type: "worker.fell_back"; alias: string; failure: FailureRecord; model: string };

export const { act, actOn, when, whenOn } = vocabularyOf<Worker, Stamped<WorkerEvent>>();

export const noLoops = {
  reminders: 0,
  goOns: 0,
  restarts: 0,
  retries: 0,
  waits: 0,
  truncations: 0,
  repeats: 0,
} as const;

export function workerId(runId: string, alias: string): string {
  return `${runId}.${alias}`;
}

export function newWorker(input: WorkerInput): Worker {
  return {
    ...input,
    serial: 0,
    sessionID: null,
    joining: null,
    model: input.settings.models[0],
    chosenModel: null,
    cooldowns: {},
    assignment: null,
    briefed: null,
    followUp: null,
    notes: [],
    heard: [],
    nudged: false,
    generation: 0,
    turn: null,
    unsettled: [],
    reading: { found: "nothing" },
    ending: null,
    loops: noLoops,
    endedAt: 0,
    calls: [],
    silences: {},
    trouble: null,
    holds: [],
    failure: null,
    lastNote: "",
    usage: {},
    reported: null,
  };
}

/** A stall or a short retry needs watching, but the turn may yet end well by itself. */
export function isBlocking(trouble: WorkerCondition | null): boolean {
  return trouble !== null && trouble.kind !== "stalled" && trouble.kind !== "retrying";
}

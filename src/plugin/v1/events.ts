import type { Clock } from "../../contract/clock.ts";
import type { SessionEvent } from "../../host/runtime.ts";
import type { Activity } from "../../host/sessions/activity.ts";
import { joinModel, usageOf } from "../conversions.ts";
import type { AssistantMessage, Event, Part } from "./api.ts";
import { endOf, isToolCall } from "./history.ts";
import { classifyRetryStatus } from "./retry-status.ts";
import { classifySessionError, isAbort } from "./session-error.ts";

/** How long to wait for a second idle that may never come. */
const SECOND_IDLE_MS = 5000;

/** What is remembered of a session while it is in a turn. The sets hold ids. */
interface OpenTurn {
  directory: string;
  providerID?: string;
  /** The replies that have begun and are not complete. */
  incomplete: Set<string>;
  /** The replies that are no compaction's summary. */
  spoken: Set<string>;
  callingTools: Set<string>;
  textParts: Set<string>;
  endedTools: Set<string>;
}

/** Passes OpenCode 1's events on to `Activity`, in the host's terms. */
export class EventReader {
  readonly #activity: Activity;
  readonly #clock: Clock;
  readonly #turns = new Map<string, OpenTurn>();

  constructor(activity: Activity, clock: Clock) {
    this.#activity = activity;
    this.#clock = clock;
  }

  take(event: Event, directory: string): void {
    const { sessionID } = event.properties as { sessionID?: unknown };
    if (typeof sessionID !== "string") return;
    if (event.type === "session.status" && event.properties.status.type !== "idle")
      this.#open(sessionID, directory);
    for (const each of this.#translate(event, this.#turns.get(sessionID)))
      this.#activity.take(sessionID, each);
    if (this.#activity.isSettled(sessionID)) this.#turns.delete(sessionID);
  }

  /** OpenCode is quitting, or reloading the directory. It aborts the turns there with no event. */
  noteDisposal(directory: string): void {
    for (const [sessionID, turn] of this.#turns) {
      if (turn.directory !== directory) continue;
      this.#turns.delete(sessionID);
      this.#activity.take(sessionID, { type: "dropped" });
    }
  }

  #open(sessionID: string, directory: string): void {
    if (this.#turns.has(sessionID) && !this.#activity.isSettled(sessionID)) return;
    this.#turns.set(sessionID, {
      directory,
      incomplete: new Set(),
      spoken: new Set(),
      callingTools: new Set(),
      textParts: new Set(),
      endedTools: new Set(),
    });
  }

  #translate(event: Event, turn: OpenTurn | undefined): SessionEvent[] {
    switch (event.type) {
      case "session.status": {
        const { status } = event.properties;
        if (status.type !== "retry") return status.type === "idle" ? [] : [{ type: "busy" }];
        const now = this.#clock.now();
        const failure = classifyRetryStatus(status, turn?.providerID, now);
        return [{ type: "busy" }, { type: "retrying", failure, waitMs: Math.max(0, status.next - now) }];
      }
      case "session.idle":
        // A failed turn idles twice, with its last message completed in between. A prompt sent on the first never runs.
        // OpenCode does not say who stopped a turn. It is not quitting, so if the relay did not, a user did.
        return [{ type: "idle", graceMs: turn?.incomplete.size ? SECOND_IDLE_MS : 0, stoppedByUser: true }];
      case "session.deleted":
        return [{ type: "deleted" }];
      case "session.error": {
        const { error } = event.properties;
        if (!error || isAbort(error)) return [];
        return [{ type: "error", failure: classifySessionError(error, undefined, this.#clock.now()) }];
      }
      case "message.updated": {
        const { info } = event.properties;
        if (info.role === "assistant") return turn ? readReply(info, turn) : [];
        const model = joinModel(info.model);
        return [{ type: "addressed", agent: info.agent, model }];
      }
      case "message.part.updated":
        return turn ? readPart(event.properties.part, turn) : [];
      case "message.part.delta": {
        const { partID: partId, delta } = event.properties;
        return [turn?.textParts.has(partId) ? { type: "text", partId, delta } : { type: "progress" }];
      }
      default:
        return readRequest(event);
    }
  }
}

function readReply(info: AssistantMessage, turn: OpenTurn): SessionEvent[] {
  const { id } = info;
  turn.providerID = info.providerID;
  if (!info.summary) turn.spoken.add(id);
  if (info.time.completed) {
    turn.incomplete.delete(id);
    return [{ type: "reply.ended", id, end: endOf(info, turn.callingTools.has(id)), usage: usageOf(info) }];
  }
  if (turn.incomplete.has(id)) return [];
  turn.incomplete.add(id);
  return [{ type: "reply.started" }];
}

function readPart(part: Part, turn: OpenTurn): SessionEvent[] {
  const { id, messageID } = part;
  if (part.type === "text" && turn.spoken.has(messageID)) turn.textParts.add(id);
  if (isToolCall(part)) turn.callingTools.add(messageID);
  // A step starts with a response's headers, also of one that then stays silent.
  if (part.type !== "tool") return part.type === "step-start" ? [] : [{ type: "progress" }];

  const { tool: name, state } = part;
  // No event shows that a call's arguments are streaming, which takes a slow model minutes for a large file.
  if (state.status === "pending" || state.status === "running")
    return [{ type: "tool.started", id, name, input: state.input }];
  // OpenCode updates a part again when it drops an old output.
  if (turn.endedTools.has(id) || !turn.spoken.has(messageID)) return [];
  turn.endedTools.add(id);
  const failed = state.status === "error" || name === "invalid";
  const output = state.status === "error" ? state.error : state.output;
  return [{ type: "tool.ended", id, result: { name, input: state.input, output, failed } }];
}

/** Permission requests and questions. */
function readRequest({ type, properties }: Event): SessionEvent[] {
  switch (type) {
    case "permission.asked": {
      const what = `${properties.permission}: ${properties.patterns.join(", ")}`;
      return [{ type: "asked", on: "permission", requestId: properties.id, what }];
    }
    case "question.asked": {
      const questions = properties.questions.map(({ question, options, multiple }) => ({
        question,
        options,
        multiple,
      }));
      const what = questions.map(({ question }) => question).join(" ");
      return [{ type: "asked", on: "question", requestId: properties.id, what, questions }];
    }
    case "permission.replied":
      return [{ type: "answered", requestId: properties.requestID, refused: properties.reply === "reject" }];
    case "question.replied":
    case "question.rejected":
      return [{ type: "answered", requestId: properties.requestID, refused: type === "question.rejected" }];
    default:
      return [];
  }
}

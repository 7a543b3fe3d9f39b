import { LRUCache } from "lru-cache";
import type { Clock } from "../../contract/clock.ts";
import type { SessionEvent, ToolResult } from "../../host/runtime.ts";
import type { Activity } from "../../host/sessions/activity.ts";
import { usageOf } from "../conversions.ts";
import type { Event } from "./api.ts";
import { endOf } from "./history.ts";
import { classifyTurnError } from "./turn-error.ts";

/** Deleting a session first interrupts it in the user's name. The deletion follows within this time. */
const AFTER_ABORT_MS = 500;
/** When OpenCode is quitting it ends within this time, and nobody prompts the session again. */
export const AFTER_SHUTDOWN_MS = 1000;

interface OpenReply {
  providerID?: string;
  callsTools: boolean;
  /** By their ids. Only the first event of a call has its name. */
  calls: Map<string, Pick<ToolResult, "name" | "input">>;
}

/** Passes OpenCode 2's events on to `Activity`, in the host's terms. */
export class EventReader {
  readonly #activity: Activity;
  readonly #clock: Clock;
  readonly #seen = new LRUCache<string, true>({ max: 10_000 });
  /** The latest reply of each session that is in a turn. */
  readonly #replies = new Map<string, OpenReply>();

  constructor(activity: Activity, clock: Clock) {
    this.#activity = activity;
    this.#clock = clock;
  }

  /** The plugin gets every project's events in each directory. Returns false for one that it has had. */
  take(event: Event): boolean {
    if (this.#seen.has(event.id)) return false;
    this.#seen.set(event.id, true);
    const { sessionID } = (event.type === "form.created" ? event.data.form : event.data) as {
      sessionID?: unknown;
    };
    if (typeof sessionID !== "string") return true;
    for (const each of this.#translate(event, sessionID)) this.#activity.take(sessionID, each);
    return true;
  }

  #translate(event: Event, sessionID: string): SessionEvent[] {
    const reply = this.#replies.get(sessionID);
    const idle = (graceMs: number, stoppedByUser = false): SessionEvent => {
      this.#replies.delete(sessionID);
      return { type: "idle", graceMs, stoppedByUser };
    };
    switch (event.type) {
      case "session.execution.started":
        return [{ type: "busy" }];
      case "session.execution.succeeded":
        return [idle(0)];
      case "session.execution.failed": {
        const failure = classifyTurnError(event.data.error, reply?.providerID, this.#clock.now());
        return [{ type: "error", failure }, idle(0)];
      }
      case "session.execution.interrupted":
        // A rejected permission has the reason `shutdown` too.
        return [event.data.reason === "user" ? idle(AFTER_ABORT_MS, true) : idle(AFTER_SHUTDOWN_MS)];
      case "session.deleted":
        return [{ type: "deleted" }];
      case "session.step.started":
        this.#replies.set(sessionID, {
          providerID: event.data.model.providerID,
          callsTools: false,
          calls: new Map(),
        });
        // A turn that makes OpenCode load its directory has begun before the plugin listens.
        return [{ type: "busy" }, { type: "reply.started" }];
      case "session.step.ended":
      case "session.step.failed": {
        const { data } = event;
        const end = "error" in data ? "cut" : endOf(data.finish, reply?.callsTools ?? false);
        return [{ type: "reply.ended", id: data.assistantMessageID, end, usage: usageOf(data) }];
      }
      case "session.compaction.ended":
      case "session.compaction.failed":
        return [{ type: "reply.ended", id: event.id, end: "continues", usage: usageOf(event.data) }];
      case "session.retry.scheduled": {
        const { error, at } = event.data;
        const now = this.#clock.now();
        // OpenCode asks again after 15 minutes at most, however long the provider wants it to wait.
        const waitMs = Math.max(0, at - now, error.retryAfterMs ?? 0);
        return [{ type: "retrying", failure: classifyTurnError(error, reply?.providerID, now), waitMs }];
      }
      default:
        return readToolCall(event, reply) ?? readProgress(event);
    }
  }
}

function readToolCall({ type, data }: Event, reply: OpenReply | undefined): SessionEvent[] | undefined {
  const callOf = (id: string): Pick<ToolResult, "name" | "input"> =>
    reply?.calls.get(id) ?? { name: "a tool", input: { id } };
  switch (type) {
    case "session.tool.input.started":
      reply?.calls.set(data.id, { name: data.name, input: {} });
      return [{ type: "progress" }];
    case "session.tool.called": {
      const { name } = callOf(data.id);
      reply?.calls.set(data.id, { name, input: data.input });
      if (reply && !data.executed) reply.callsTools = true;
      return [{ type: "tool.started", id: data.id, name, input: data.input }];
    }
    case "session.tool.success":
    case "session.tool.failed": {
      const failed = type === "session.tool.failed";
      const texts = (data.content ?? []).map((part) => (part.type === "text" ? part.text : part.uri));
      const output = [...(failed ? [data.error.message] : []), ...texts].join("\n");
      return [{ type: "tool.ended", id: data.id, result: { ...callOf(data.id), output, failed } }];
    }
    default:
      return undefined;
  }
}

function readProgress({ type, data }: Event): SessionEvent[] {
  switch (type) {
    case "session.text.delta":
      return [{ type: "text", partId: `${data.assistantMessageID}/${data.ordinal}`, delta: data.delta }];
    case "session.reasoning.delta":
    case "session.compaction.delta":
    case "session.tool.input.delta":
    case "session.tool.progress":
      return [{ type: "progress" }];
    case "permission.asked": {
      const what = `${data.action}: ${data.resources.join(", ")}`;
      return [{ type: "asked", on: "permission", requestId: data.id, what }];
    }
    case "permission.replied":
      return [{ type: "answered", requestId: data.requestID, refused: data.reply === "reject" }];
    case "form.created": {
      const { id, title, fields } = data.form;
      const questions = fields.map((field) => ({
        question: field.description ?? field.title ?? title,
        options: (("options" in field && field.options) || []).map(({ label, description }) => ({
          label,
          description,
        })),
        multiple: field.type === "multiselect",
      }));
      const what = questions.map(({ question }) => question).join(" ");
      return [{ type: "asked", on: "question", requestId: id, what, questions }];
    }
    case "form.replied":
    case "form.cancelled":
      return [{ type: "answered", requestId: data.id, refused: type === "form.cancelled" }];
    default:
      return [];
  }
}

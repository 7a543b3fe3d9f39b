import { z } from "zod";
import type { Methods } from "../call.ts";
import type { Dialect } from "../json-rpc.ts";
import { id } from "../requests.ts";
import { delegate } from "./delegate.ts";

// The four methods of the earlier OpenCode relay, on top of the 1.0 methods' JSON.

interface Status {
  state: string;
  timestamp: string;
  message?: Message;
}

interface WithParts {
  parts: { text?: string }[];
}

interface Message extends WithParts {
  role: string;
}

interface Task {
  id: string;
  contextId: string;
  status: Status;
  artifacts?: WithParts[];
  history?: Message[];
  metadata: { createdAt: string };
}

interface Event {
  task?: Task;
  statusUpdate?: { taskId: string; status: Status };
  artifactUpdate?: { taskId: string; artifact: WithParts; append?: boolean };
}

const struct = z.record(z.string(), z.unknown()).nullish();

const Send = z
  .object({
    message: z.looseObject({ role: z.literal("user"), metadata: struct }),
    sessionID: id.nullish(),
    sourceSessionID: id.nullish(),
    contextId: id.nullish(),
    metadata: struct,
  })
  .transform(({ message, sessionID, sourceSessionID, contextId, metadata }) => ({
    message: { ...message, role: "ROLE_USER", ...(contextId && { contextId }) },
    metadata: {
      ...metadata,
      ...(sessionID && { sessionId: sessionID }),
      ...(sourceSessionID && { sourceSessionId: sourceSessionID }),
    },
    configuration: { returnImmediately: true },
  }));

const TaskName = z.object({ taskId: id }).transform(({ taskId }) => ({ id: taskId }));

export function relayDialect(core: Methods): Dialect {
  const wrapped = (task: Task): object => ({ task: taskOf(task) });
  const methods: Methods = {
    sendMessage: (params, call) => delegate(core.SendMessage, Send.parse(params), call, eventOf),
    sendMessageStream: (params, call) =>
      delegate(core.SendStreamingMessage, Send.parse(params), call, eventOf),
    getTask: (params, call) => delegate(core.GetTask, TaskName.parse(params), call, wrapped),
    cancelTask: (params, call) => delegate(core.CancelTask, TaskName.parse(params), call, wrapped),
  };
  return { methods, versions: ["1.0", "0.3"], notification: "task.event" };
}

function eventOf({ task, statusUpdate, artifactUpdate }: Event): object | null {
  if (statusUpdate)
    return { type: "task-status-update", taskId: statusUpdate.taskId, ...statusOf(statusUpdate.status) };
  if (task) return { task: taskOf(task) };
  if (!artifactUpdate) return null;
  const { taskId, append = false } = artifactUpdate;
  const artifact = withoutEmptyText(artifactUpdate.artifact);
  // In 1.0 an empty last chunk ends an artifact. The dialect has no such mark.
  return append && artifact.parts.length === 0
    ? null
    : { type: "task-artifact-update", taskId, artifact, append };
}

function taskOf({ id: taskId, contextId, status, artifacts = [], history = [], metadata }: Task): object {
  return {
    kind: "task",
    taskId,
    contextId,
    ...statusOf(status),
    artifacts: artifacts.map(withoutEmptyText),
    history: history.map(messageOf),
    metadata,
    createdAt: Date.parse(metadata.createdAt),
    updatedAt: Date.parse(status.timestamp),
  };
}

/** The dialect's status is a bare word, so what explains it goes beside it. */
function statusOf({ state, message }: Status): object {
  return {
    status: state.replace("TASK_STATE_", "").replace("_", "-").toLowerCase(),
    message: message && messageOf(message),
  };
}

function messageOf(message: Message): Message {
  return { ...withoutEmptyText(message), role: message.role === "ROLE_USER" ? "user" : "agent" };
}

function withoutEmptyText<Holder extends WithParts>(holder: Holder): Holder {
  return { ...holder, parts: holder.parts.filter(({ text }) => text !== "") };
}

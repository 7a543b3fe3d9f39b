import {
  Artifact,
  Message,
  Role,
  type StreamResponse,
  type TaskStatus,
  taskStateFromJSON,
  type TaskState as WireState,
  type Task as WireTask,
} from "@a2a-js/sdk";
import type { TaskState } from "../contract/tasks.ts";
import type * as chart from "../machines/task/task.ts";
import { runIdOf } from "../machines/task/task.ts";
import { messageOfStatus } from "../machines/task/updates.ts";

// A task's context as the SDK's types. Every field that a caller gets is named here.

type Identity = Pick<chart.Task, "id" | "contextId">;

export interface View {
  historyLength?: number;
  includeArtifacts?: boolean;
  /** What extensions add. */
  metadata?: Record<string, unknown>;
}

export function wireStateOf(state: TaskState): WireState {
  return taskStateFromJSON(`TASK_STATE_${state.toUpperCase().replace("-", "_")}`);
}

export function wireTaskOf(
  task: chart.Task,
  { historyLength = Infinity, includeArtifacts = true, metadata }: View = {},
): WireTask {
  const { id, contextId, history, skill, sessionID, replayOf } = task;
  const runId = runIdOf(task);
  return {
    id,
    contextId,
    status: statusOf(task, task.status),
    artifacts: includeArtifacts ? task.artifacts.map(artifactOf) : [],
    history: history.slice(Math.max(0, history.length - historyLength)).map((each) => messageOf(task, each)),
    metadata: {
      skill,
      createdAt: new Date(task.createdAt).toISOString(),
      ...(sessionID && { sessionId: sessionID }),
      ...(runId && { runId }),
      ...(replayOf && { replayOf }),
      ...metadata,
    },
  };
}

export function wireUpdateOf(
  task: Identity,
  update: chart.Update,
  metadata?: View["metadata"],
): StreamResponse {
  const about = { taskId: task.id, contextId: task.contextId, metadata };
  if (update.type === "task.status")
    return { payload: { $case: "statusUpdate", value: { ...about, status: statusOf(task, update.status) } } };
  const { artifact, append, lastChunk } = update;
  return {
    payload: {
      $case: "artifactUpdate",
      value: { ...about, artifact: artifactOf(artifact), append, lastChunk },
    },
  };
}

function statusOf(task: Identity, status: chart.Status): TaskStatus {
  const message = messageOfStatus(task.id, status);
  return {
    state: wireStateOf(status.state),
    message: message && messageOf(task, message),
    timestamp: new Date(status.at).toISOString(),
  };
}

function messageOf(
  { id: taskId, contextId }: Identity,
  { messageId, role, parts }: chart.TaskMessage,
): Message {
  return Message.fromJSON({
    messageId,
    taskId,
    contextId,
    parts,
    role: role === "user" ? Role.ROLE_USER : Role.ROLE_AGENT,
  });
}

function artifactOf({ artifactId, part }: chart.Artifact): Artifact {
  return Artifact.fromJSON({ artifactId, name: artifactId, parts: [part] });
}

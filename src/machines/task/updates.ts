import type { TaskPart } from "../../contract/tasks.ts";
import { effectKey, type Outputs } from "../commands.ts";
import { type Artifact, actOn, type Status, type Task, type TaskMessage, type Update } from "./task.ts";

// Telling the caller. Nothing reaches a stream or a webhook except through this file.

/** The subject of effects that the hub executes itself. */
export const HUB = "hub";

/** The input of a `webhook.post` effect. */
export interface Push {
  webhookId: string;
  update: Update;
}

export const actions = {
  addWebhook: actOn("webhook.set", (task, { webhookId }) => {
    task.webhooks = [...new Set([...task.webhooks, webhookId])];
  }),

  dropWebhook: actOn("webhook.deleted", (task, { webhookId }) => {
    task.webhooks = task.webhooks.filter((each) => each !== webhookId);
  }),
};

export function announce(task: Task, out: Outputs, next: Omit<Status, "number" | "at">): void {
  if (next.state === task.status.state && next.text === task.status.text) return;
  const status = { ...next, number: task.status.number + 1, at: out.now };
  task.status = status;
  const question = next.state === "input-required" && messageOfStatus(task.id, status);
  if (question) task.history.push(question);
  out.note("task.status", { status });
  push(task, out, { type: "task.status", status });
}

export function messageOfStatus(taskId: string, { text, failure, number }: Status): TaskMessage | undefined {
  if (text === undefined) return undefined;
  const parts: TaskPart[] = failure ? [{ text }, { data: failure }] : [{ text }];
  return { messageId: `${taskId}-status-${number}`, role: "agent", parts };
}

export function textSoFar(task: Task, artifactId: string): string | undefined {
  return task.artifacts.find((each) => each.artifactId === artifactId)?.part.text;
}

export function appendText(task: Task, out: Outputs, artifactId: string, text: string): void {
  const before = textSoFar(task, artifactId);
  keep(task, { artifactId, part: { text: (before ?? "") + text } });
  const artifact = { artifactId, part: { text } };
  out.note("task.artifact", { artifact, append: before !== undefined, lastChunk: false });
}

/** Subscribers get what they lack, or all of it anew if the chunks were not its beginning. Webhooks get it whole. */
export function finishArtifact(task: Task, out: Outputs, whole: Artifact): void {
  const { artifactId, part } = whole;
  const before = textSoFar(task, artifactId);
  const rest = before && part.text?.startsWith(before) ? part.text.slice(before.length) : undefined;
  keep(task, whole);
  const artifact = rest === undefined ? whole : { artifactId, part: { text: rest } };
  out.note("task.artifact", { artifact, append: rest !== undefined, lastChunk: true });
  push(task, out, { type: "task.artifact", artifact: whole, append: false, lastChunk: true });
}

function keep(task: Task, artifact: Artifact): void {
  task.artifacts = [...task.artifacts.filter((each) => each.artifactId !== artifact.artifactId), artifact];
}

function push(task: Task, out: Outputs, update: Update): void {
  for (const webhookId of task.webhooks) {
    task.serial += 1;
    const effect = { type: "webhook.post", input: { webhookId, update } satisfies Push };
    out.commands.push({ type: "execute", key: effectKey(task.id, task.serial), subject: HUB, effect });
  }
}

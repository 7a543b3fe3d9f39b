import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import { textOf } from "../../contract/tasks.ts";
import { isLanding } from "../../machines/run/authority.ts";
import type { Answer, Task, TaskEvent, TaskMessage } from "../../machines/task/task.ts";
import { answerFor, CANCEL_BY_CALLER, impliedBy } from "../../machines/task/team.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readRun } from "../runs/actors.ts";
import { intervene } from "../runs/intervening.ts";
import { readTask } from "./actors.ts";

const MAX_HISTORY = 100;

/** A data part with which a caller chooses the intervention itself. The run's chart decides whether it may. */
const Order = z.object({ action: z.string(), targetAlias: z.string().optional() });
const orderable = ["amend", "retry", "reassign", "unblock", "nudge", "pause", "resume", "approve"] as const;

/** Adds the caller's next message to an open task. One that the task has already changes nothing. */
export async function continueTask(tx: Transaction, taskId: string, message: TaskMessage): Promise<void> {
  const snapshot = await readTask(tx, taskId);
  const task = snapshot.context;
  if (task.history.slice(1).some(({ messageId }) => messageId === message.messageId)) return;
  const event: TaskEvent = { type: "message", message };
  if (!snapshot.can({ ...event, at: tx.now }))
    throw new RelayError(
      "CONFLICT",
      `The task is ${task.status.state}. To go on, send a message with its contextId and no taskId.`,
    );
  if (task.history[0]?.messageId === message.messageId) return;
  if (task.history.length >= MAX_HISTORY)
    throw new RelayError(
      "LIMIT_EXCEEDED",
      `The task has ${MAX_HISTORY} messages. Cancel it, or let it finish.`,
    );
  if (task.runId !== null) await answerRun(tx, task, task.runId, message);
  await tx.send<"task">(taskId, event);
}

export async function cancelTask(tx: Transaction, taskId: string): Promise<void> {
  const snapshot = await readTask(tx, taskId);
  const { runId, run, status } = snapshot.context;
  if (!snapshot.can({ type: "cancel", at: tx.now }))
    throw new RelayError("CONFLICT", `The task is already ${status.state}.`);
  if (runId !== null && run !== null && !(await readRun(tx, runId)).can({ ...CANCEL_BY_CALLER, at: tx.now }))
    throw new RelayError("CONFLICT", `${runId} was accepted and is landing. It ends in a moment.`);
  await tx.send<"task">(taskId, { type: "cancel" });
}

async function answerRun(tx: Transaction, task: Task, runId: string, { parts }: TaskMessage): Promise<void> {
  if (task.run === null)
    throw new RelayError("CONFLICT", "The team has not started yet. Send this when the task is working.");
  const answer = answerFor(task);
  if (!answer) throw new RelayError("NEEDS_PERSON", `No message changes this. ${task.status.text}`);
  const order = parts.map(({ data }) => Order.safeParse(data).data).find(Boolean);
  const note = textOf(parts.filter(({ data }) => !Order.safeParse(data).success)) || undefined;
  const { action, targetAlias } = order ? ordered(order) : impliedBy(note ?? "", answer);
  if (action === "amend" && isLanding((await readRun(tx, runId)).context))
    throw new RelayError(
      "CONFLICT",
      "The change is landing, so the task cannot be amended. When it has ended, send this with its contextId and no taskId.",
    );
  await intervene(tx, runId, action, { by: "peer", targetAlias, note });
}

function ordered({ action, targetAlias }: z.infer<typeof Order>): Answer {
  const known = orderable.find((each) => each === action);
  if (known) return { action: known, targetAlias };
  throw new RelayError("INVALID_INPUT", `A caller's action must be one of ${orderable.join(", ")}.`);
}

import type { HubSettings } from "../contract/settings/schema.ts";
import type { Transaction } from "../relay/engine/transaction.ts";
import type { Services } from "../relay/services.ts";
import { type TaskAt, taskAt } from "../relay/tasks/actors.ts";
import { continueTask } from "../relay/tasks/steering.ts";
import { submit } from "../relay/tasks/submission.ts";
import { ownTask } from "./access.ts";
import type { Call } from "./call.ts";
import { Refusal } from "./errors.ts";
import { checkRoute } from "./pair-routing.ts";
import { checkParts } from "./parts.ts";
import type { Guard } from "./push/guard.ts";
import { setWebhook } from "./push/webhooks.ts";
import type { Send } from "./requests.ts";

/** What the methods work with. */
export interface Desk {
  relay: Services;
  settings: HubSettings;
  guard: Guard;
}

/** Commits the message and its webhook together, or neither. */
export async function accept(desk: Desk, request: Send, call: Call): Promise<TaskAt> {
  const webhook = request.configuration?.taskPushNotificationConfig;
  if (webhook) await desk.guard.refuseIfBarred(webhook.url);
  const { taskId: named } = request.message;
  return desk.relay.engine.transact(async (tx) => {
    const taskId =
      named === undefined ? await begin(tx, desk, request, call) : await goOn(tx, named, request, call);
    // Named after its task, so that a message which comes twice does not set two.
    if (webhook) await setWebhook(tx, { ...webhook, taskId, id: webhook.id ?? taskId }, call);
    return taskAt(tx, taskId);
  });
}

async function begin(
  tx: Transaction,
  { relay, settings }: Desk,
  request: Send,
  { caller }: Call,
): Promise<string> {
  const { messageId, contextId, parts, metadata } = request.message;
  const { skill = "session", sessionId, sourceSessionId, project } = { ...request.metadata, ...metadata };
  checkParts(parts, skill);
  await checkRoute(tx.db, settings.routing, sourceSessionId, sessionId);
  return submit(tx, relay, {
    caller,
    skill,
    contextId,
    sessionId,
    project,
    message: { messageId, role: "user", parts },
  });
}

async function goOn(tx: Transaction, taskId: string, { message }: Send, { caller }: Call): Promise<string> {
  const { messageId, contextId, parts } = message;
  const task = await ownTask(tx, caller, taskId);
  if (contextId !== undefined && contextId !== task.contextId)
    throw new Refusal(
      "INVALID_PARAMS",
      `The task is in the context ${task.contextId}. Name that one, or none.`,
    );
  checkParts(parts, task.skill);
  await continueTask(tx, taskId, { messageId, role: "user", parts });
  return taskId;
}

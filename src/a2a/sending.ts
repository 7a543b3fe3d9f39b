import { isDeepStrictEqual } from "node:util";
import { CallerChoices } from "../contract/caller-choices.ts";
import type { HubSettings } from "../contract/settings/schema.ts";
import type { Transaction } from "../relay/engine/transaction.ts";
import type { Services } from "../relay/services.ts";
import { type TaskAt, taskAt } from "../relay/tasks/actors.ts";
import { continuationOf } from "../relay/tasks/continuation.ts";
import { continueTask } from "../relay/tasks/steering.ts";
import { findDuplicateTask, submit } from "../relay/tasks/submission.ts";
import { notFound, ownTask } from "./access.ts";
import type { Call } from "./call.ts";
import { Refusal } from "./errors.ts";
import { checkRoute } from "./pair-routing.ts";
import { checkParts } from "./parts.ts";
import type { Guard } from "./push/guard.ts";
import { setWebhook } from "./push/webhooks.ts";
import type { Send } from "./requests.ts";

/** What the methods work with. */
export interface MethodContext {
  relay: Services;
  settings: HubSettings;
  guard: Guard;
}

/** Commits the message and its webhook together, or neither. */
export async function accept(context: MethodContext, request: Send, call: Call): Promise<TaskAt> {
  const webhook = request.configuration?.taskPushNotificationConfig;
  if (webhook) await context.guard.refuseIfBarred(webhook.url);
  const commit = (findTask: (tx: Transaction) => Promise<string>): Promise<TaskAt> =>
    context.relay.engine.transact(async (tx) => {
      const taskId = await findTask(tx);
      // Named after its task, so that a message which comes twice does not set two.
      if (webhook) await setWebhook(tx, { ...webhook, taskId, id: webhook.id ?? taskId }, call);
      return taskAt(tx, taskId);
    });

  const { taskId: named, messageId } = request.message;
  if (named !== undefined) return commit((tx) => goOn(tx, named, request, call));
  try {
    return await commit((tx) => begin(tx, context, request, call));
  } catch (error) {
    // The table of tasks refuses a message that it has already. That is rare, so no other message pays for a lookup.
    return commit(
      async (tx) => (await findDuplicateTask(tx, call.caller, messageId)) ?? Promise.reject(error),
    );
  }
}

async function begin(
  tx: Transaction,
  { relay, settings }: MethodContext,
  request: Send,
  { caller }: Call,
): Promise<string> {
  const { messageId, contextId, referenceTaskIds = [], parts } = request.message;
  const { skill, sessionId, sourceSessionId, project, ...choices } = workOf(request);
  for (const id of referenceTaskIds)
    if ((await ownTask(tx, caller, id)).caller !== caller) throw notFound(id);
  const opening = { caller, contextId, referenceTaskIds, project, choices, parts };
  const work = await continuationOf(tx, {
    ...opening,
    skill: skill ?? (sessionId === undefined ? undefined : "session"),
  });
  const [chosen] = Object.keys(choices);
  if (work.skill === "session" && chosen)
    throw new Refusal(
      "INVALID_PARAMS",
      `Only a team takes ${chosen}. Set \`skill: "team"\` in the metadata, or leave ${chosen} out.`,
    );
  checkParts(parts, work.skill);
  await checkRoute(tx.db, settings.routing, sourceSessionId, sessionId);
  return submit(tx, relay, { ...work, caller, sessionId, message: { messageId, role: "user", parts } });
}

function workOf({ metadata, message }: Send): Partial<NonNullable<Send["metadata"]>> {
  return { ...metadata, ...message.metadata };
}

async function goOn(tx: Transaction, taskId: string, request: Send, { caller }: Call): Promise<string> {
  const { messageId, contextId, parts } = request.message;
  const task = await ownTask(tx, caller, taskId);
  if (contextId !== undefined && contextId !== task.contextId)
    throw new Refusal(
      "INVALID_PARAMS",
      `The task is in the context ${task.contextId}. Name that one, or none.`,
    );
  // A client may repeat the first message's metadata.
  const given = workOf(request);
  const changed = CallerChoices.keyof().options.find(
    (key) => given[key] !== undefined && !isDeepStrictEqual(given[key], task.launch?.[key]),
  );
  if (changed)
    throw new Refusal(
      "INVALID_PARAMS",
      `A task keeps the ${changed} with which it began. Leave it out, or choose it for a follow-up.`,
    );
  checkParts(parts, task.skill);
  await continueTask(tx, taskId, { messageId, role: "user", parts });
  return taskId;
}

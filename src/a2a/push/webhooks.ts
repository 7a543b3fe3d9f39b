import { randomUUID } from "node:crypto";
import type { z } from "zod";
import { maySee, seenBy } from "../../relay/auth/callers.ts";
import type { Engine } from "../../relay/engine/engine.ts";
import type { Transaction } from "../../relay/engine/transaction.ts";
import { ownTask } from "../access.ts";
import type { Call, Methods } from "../call.ts";
import { Refusal } from "../errors.ts";
import { NewWebhook, WebhookList, WebhookName } from "../requests.ts";
import type { Guard } from "./guard.ts";

const MAX_WEBHOOKS = 32;

type Config = z.output<typeof NewWebhook> & { id: string };
export type Target = Omit<Config, "id" | "taskId">;

export async function setWebhook(
  tx: Transaction,
  { taskId, id, ...target }: Config,
  { caller, version }: Call,
): Promise<void> {
  await ownTask(tx, caller, taskId);
  const webhooks = await tx.db.webhook.findMany({ where: { taskId }, select: { id: true, caller: true } });
  const replaced = webhooks.find((each) => each.id === id);
  if (replaced && !maySee(caller, replaced))
    throw new Refusal("INVALID_PARAMS", `The id ${id} is taken. Give the push notification config another.`);
  if (webhooks.length >= MAX_WEBHOOKS && !replaced)
    throw new Refusal(
      "INVALID_PARAMS",
      `The task has ${MAX_WEBHOOKS} push notification configs. Delete one first.`,
    );
  const update = { caller, version, target: JSON.stringify(target) };
  await tx.db.webhook.upsert({
    where: { taskId_id: { taskId, id } },
    create: { taskId, id, ...update },
    update,
  });
  await tx.send<"task">(taskId, { type: "webhook.set", webhookId: id });
}

/** The four methods on push notification configs. One that the owner set holds their credentials, so it is theirs alone. */
export function webhookMethods(engine: Engine, guard: Guard): Methods {
  const { db } = engine.store;

  return {
    async CreateTaskPushNotificationConfig(params, call) {
      const { id = randomUUID(), ...given } = NewWebhook.parse(params);
      await ownTask(engine, call.caller, given.taskId);
      await guard.refuseIfBarred(given.url);
      await engine.transact((tx) => setWebhook(tx, { ...given, id }, call));
      return { result: { id, ...given } };
    },

    async GetTaskPushNotificationConfig(params, { caller }) {
      const { taskId, id } = WebhookName.parse(params);
      await ownTask(engine, caller, taskId);
      const row = await db.webhook.findFirst({ where: { taskId, id, ...seenBy(caller) } });
      if (!row) throw new Refusal("TASK_NOT_FOUND", `The task has no push notification config ${id}.`);
      return { result: configOf(row) };
    },

    async ListTaskPushNotificationConfigs(params, { caller }) {
      const { taskId, pageSize, pageToken = "" } = WebhookList.parse(params);
      await ownTask(engine, caller, taskId);
      const rows = await db.webhook.findMany({
        where: { taskId, id: { gt: pageToken }, ...seenBy(caller) },
        orderBy: { id: "asc" },
      });
      const configs = rows.slice(0, pageSize || undefined).map(configOf);
      return {
        result: { configs, nextPageToken: (configs.length < rows.length && configs.at(-1)?.id) || "" },
      };
    },

    async DeleteTaskPushNotificationConfig(params, { caller }) {
      const { taskId, id } = WebhookName.parse(params);
      await engine.transact(async (tx) => {
        await ownTask(tx, caller, taskId);
        const { count } = await tx.db.webhook.deleteMany({ where: { taskId, id, ...seenBy(caller) } });
        if (count > 0) await tx.send<"task">(taskId, { type: "webhook.deleted", webhookId: id });
      });
      return { result: {} };
    },
  };
}

function configOf({ id, taskId, target }: { id: string; taskId: string; target: string }): Config {
  return { id, taskId, ...(JSON.parse(target) as Target) };
}

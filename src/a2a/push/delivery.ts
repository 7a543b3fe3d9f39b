import { setMaxListeners } from "node:events";
import { A2A_CONTENT_TYPE, StreamResponse } from "@a2a-js/sdk";
import { sleep } from "../../contract/clock.ts";
import { createKeyedQueue } from "../../contract/keyed-queue.ts";
import { HUB, type Push } from "../../machines/task/updates.ts";
import { readOutbox } from "../../relay/engine/outbox.ts";
import type { Services } from "../../relay/services.ts";
import { readTask } from "../../relay/tasks/actors.ts";
import { legacyFormOf } from "../compat/v0_3.ts";
import { Refusal } from "../errors.ts";
import { wireTaskOf, wireUpdateOf } from "../mapping.ts";
import type { Guard } from "./guard.ts";
import { type Notification, post } from "./post.ts";
import type { Target } from "./webhooks.ts";

const RETRY_DELAYS_MS = [1000, 4000, 15_000, 60_000, 240_000];

interface PendingPush extends Push {
  key: string;
  taskId: string;
}

/**
 * Delivers the outbox's push notifications: at least once, and in order for each webhook. What is still due when
 * it is stopped stays in the outbox for the next hub. Resolves to the function that stops it.
 */
export async function startPushDelivery({ engine, clock, log }: Services, guard: Guard): Promise<() => void> {
  const { db } = engine.store;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const inOrder = createKeyedQueue();

  function enqueue(key: string, taskId: string, input: unknown): void {
    const push = { ...(input as Push), key, taskId };
    inOrder(`${taskId} ${push.webhookId}`, () => deliver(push)).catch((err: unknown) =>
      log.error({ err, key }, "A push notification could not be settled"),
    );
  }

  async function deliver(push: PendingPush): Promise<void> {
    let failure = await attempt(push);
    for (const delay of RETRY_DELAYS_MS) {
      if (!failure?.mayPass) break;
      await sleep(clock, delay);
      failure = await attempt(push);
    }
    if (stop.signal.aborted) return;
    await engine.transact(async (tx) => {
      tx.settle(push.key);
      if (failure)
        await tx.note(push.taskId, "webhook.failed", {
          webhookId: push.webhookId,
          reason: failure.reason,
        });
    });
  }

  async function attempt(push: PendingPush): Promise<{ reason: string; mayPass: boolean } | undefined> {
    if (stop.signal.aborted) return undefined;
    // Read each time, so that deleting a webhook also ends its retries.
    const webhook = await db.webhook.findUnique({
      where: { taskId_id: { taskId: push.taskId, id: push.webhookId } },
    });
    if (!webhook) return undefined;
    try {
      const target: Target = JSON.parse(webhook.target);
      const status = await post(guard, target, await notificationOf(push, webhook.version), stop.signal);
      if (status >= 200 && status < 300) return undefined;
      return { reason: `HTTP ${status}`, mayPass: status >= 500 || status === 408 || status === 429 };
    } catch (error) {
      return error instanceof Refusal
        ? { reason: "barred address", mayPass: false }
        : { reason: "unreachable", mayPass: true };
    }
  }

  async function notificationOf({ taskId, update }: PendingPush, version: string): Promise<Notification> {
    const task = (await readTask(engine, taskId)).context;
    if (version === "1.0")
      return {
        body: JSON.stringify(StreamResponse.toJSON(wireUpdateOf(task, update))),
        contentType: A2A_CONTENT_TYPE,
      };
    // A 0.3 receiver expects the whole task.
    const value = wireTaskOf(update.type === "task.status" ? { ...task, status: update.status } : task);
    return {
      body: JSON.stringify(legacyFormOf({ payload: { $case: "task", value } })),
      contentType: "application/json",
    };
  }

  for (const { key, actorId, effect } of await readOutbox(engine, { subjects: [HUB] }))
    enqueue(key, actorId, effect.input);
  const stopListening = engine.onCommit(({ effects }) => {
    for (const { key, actorId, subject, effect } of effects)
      if (subject === HUB) enqueue(key, actorId, effect.input);
  });
  return () => {
    stopListening();
    stop.abort();
  };
}

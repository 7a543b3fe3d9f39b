import { expect, it } from "vitest";
import { eventually } from "../../rig/eventually.ts";
import { startHub } from "../hub.ts";
import { startWebhook, story } from "../peer.ts";

const settings = { a2a: { webhookAllow: ["127.0.0.1"] } };

/** A clock whose waits end only when the test says so. */
function heldClock() {
  const waits = [];
  const after = (ms, callback) => {
    waits.push({ ms, callback });
    return () => {};
  };
  const skip = async (ms) =>
    waits
      .splice((await eventually(() => waits.findIndex((wait) => wait.ms === ms) + 1 || null)) - 1, 1)[0]
      .callback();
  return { now: Date.now, after, skip };
}

const withHook = (hub, hook) =>
  hub.peer().send("Hi", {}, { returnImmediately: true, taskPushNotificationConfig: hook });
const delivered = (hub) =>
  eventually(async () => (await hub.db.effect.count({ where: { subject: "hub" } })) === 0);
const failures = async (hub, { id }) =>
  (await hub.user("journal_events", { id })).events
    .filter(({ type }) => type === "webhook.failed")
    .map(({ data }) => data.reason);

it("posts each status and each finished artifact in order, with the token and the credentials", async () => {
  const webhook = await startWebhook();
  const hub = await startHub({ settings, resolve: async () => ["127.0.0.1"] });
  const url = `http://hook.test:${webhook.port}/hook?a=1`;
  await withHook(hub, { url, token: "tok", authentication: { scheme: "Bearer", credentials: "cred" } });
  const turn = await hub.host.nextTurn();
  await Promise.all([turn.start(), turn.write(0, "Hel"), turn.finish("Hello")]);
  await delivered(hub);

  expect(story(webhook.received.map(({ body }) => body))).toEqual(["WORKING", "=Hello|", "COMPLETED"]);
  expect(webhook.received[0]).toMatchObject({
    path: "/hook?a=1",
    headers: {
      host: `hook.test:${webhook.port}`,
      "content-type": "application/a2a+json",
      authorization: "Bearer cred",
      "x-a2a-notification-token": "tok",
    },
  });
  expect(JSON.stringify([await hub.db.journalEntry.findMany(), await hub.db.actor.findMany()])).not.toContain(
    "cred",
  );
});

it("tries again with growing pauses, and then gives up and says so", async () => {
  const clock = heldClock();
  const webhook = await startWebhook([503, 429, 500, 500, 500, 502]);
  const hub = await startHub({ settings, clock });
  const task = await withHook(hub, webhook);
  await hub.peer().call("CancelTask", task);
  for (const ms of [1000, 4000, 15_000, 60_000, 240_000]) await clock.skip(ms);
  await delivered(hub);
  expect([webhook.received.length, await failures(hub, task)]).toEqual([6, ["HTTP 502"]]);
});

it("delivers after a restart what was still due", async () => {
  const webhook = await startWebhook([503]);
  const hub = await startHub({ settings, clock: heldClock() });
  await hub.peer().call("CancelTask", await withHook(hub, webhook));
  await eventually(() => webhook.received.length === 1);
  await hub.restart();
  await delivered(hub);
  expect(story(webhook.received.map(({ body }) => body))).toEqual(["CANCELED", "CANCELED"]);
});

it("stops trying once the config is deleted", async () => {
  const clock = heldClock();
  const webhook = await startWebhook([503]);
  const hub = await startHub({ settings, clock });
  const task = await withHook(hub, { ...webhook, id: "h" });
  await hub.peer().call("CancelTask", task);
  await eventually(() => webhook.received.length === 1);
  await hub.peer().call("DeleteTaskPushNotificationConfig", { taskId: task.id, id: "h" });
  await clock.skip(1000);
  await delivered(hub);
  expect(webhook.received).toHaveLength(1);
});

it("follows no redirect", async () => {
  const elsewhere = await startWebhook();
  const webhook = await startWebhook([307], { location: elsewhere.url });
  const hub = await startHub({ settings });
  const task = await withHook(hub, webhook);
  await hub.peer().call("CancelTask", task);
  await delivered(hub);
  expect([elsewhere.received, await failures(hub, task)]).toEqual([[], ["HTTP 307"]]);
});

it("refuses a loopback webhook at once, and the message with it", async () => {
  const hub = await startHub();
  await expect(withHook(hub, await startWebhook())).rejects.toThrow("a2a.webhookAllow");
  expect(await hub.db.task.count()).toBe(0);
});

it("bars a name that comes to mean loopback only after it was set", async () => {
  const webhook = await startWebhook();
  let addresses = [];
  const hub = await startHub({ resolve: async () => addresses });
  const task = await withHook(hub, { url: `http://hook.test:${webhook.port}/` });
  addresses = ["127.0.0.1"];
  await hub.peer().call("CancelTask", task);
  await delivered(hub);
  expect([webhook.received, await failures(hub, task)]).toEqual([[], ["barred address"]]);
});

it("posts the whole task to a webhook that was set in 0.3", async () => {
  const webhook = await startWebhook();
  const hub = await startHub({ settings });
  const task = await hub.peer().start();
  await hub.peer("JSONRPC", {}).call("tasks/pushNotificationConfig/set", {
    taskId: task.id,
    pushNotificationConfig: { url: webhook.url },
  });
  await hub.peer().call("CancelTask", task);
  await delivered(hub);
  expect(webhook.received).toMatchObject([
    {
      headers: { "content-type": "application/json" },
      body: { kind: "task", id: task.id, status: { state: "canceled" } },
    },
  ]);
});

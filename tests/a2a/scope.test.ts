import { once } from "node:events";
import { request } from "node:http";
import { expect, it } from "vitest";
import { runRequest } from "../machines/samples.ts";
import { startHub } from "./hub.ts";
import { message } from "./peer.ts";

// The tests' resolver knows no name, so nothing is ever sent to it.
const url = "https://hooks.test/";

it("keeps the owner's webhook on a caller's task from that caller", async () => {
  const hub = await startHub();
  const ann = await hub.named("ann");
  const name = { taskId: (await ann.start()).id, id: "owners" };
  const config = await hub.peer().call("CreateTaskPushNotificationConfig", { ...name, url, token: "secret" });

  expect((await ann.call("ListTaskPushNotificationConfigs", name)).configs).toEqual([]);
  await expect(ann.call("GetTaskPushNotificationConfig", name)).rejects.toMatchObject({
    reason: "TASK_NOT_FOUND",
  });
  await expect(ann.call("CreateTaskPushNotificationConfig", { ...name, url })).rejects.toMatchObject({
    reason: "INVALID_PARAMS",
  });
  await ann.call("DeleteTaskPushNotificationConfig", name);
  expect(await hub.peer().call("GetTaskPushNotificationConfig", name)).toEqual(config);
});

it("does not count a revoked token's webhooks against its task", async () => {
  const hub = await startHub();
  const ann = await hub.named("ann");
  const { id: taskId } = await ann.start();
  const create = (peer) => peer.call("CreateTaskPushNotificationConfig", { taskId, url });
  await Promise.all(Array.from({ length: 32 }, () => create(ann)));
  await expect(create(ann)).rejects.toThrow("Delete one first");
  await hub.user("token_revoke", { name: "ann" });
  expect(await create(await hub.named("ann"))).toMatchObject({ taskId });
});

it("refuses a request whose token was revoked while its body was on the way", async () => {
  const hub = await startHub();
  const { token } = await hub.user("token_issue", { name: "ann" });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const sending = request(`${hub.url}/a2a/rest/message:send`, { method: "POST", headers, agent: false });
  sending.flushHeaders();
  const [arrived] = await once(hub.app.server, "request");
  await expect.poll(() => arrived.listenerCount("data"), { timeout: 10_000 }).toBeGreaterThan(0);

  await hub.user("token_revoke", { name: "ann" });
  sending.end(JSON.stringify({ message: message(), configuration: { returnImmediately: true } }));
  const [response] = await once(sending, "response");
  expect([response.resume().statusCode, await hub.db.task.count()]).toEqual([401, 0]);
});

it("keeps a caller's session from other callers when a user starts a team in it", async () => {
  const hub = await startHub();
  hub.host.answerAtOnce();
  const ann = await hub.named("ann");
  const { sessionId } = (await ann.send()).metadata;
  const run = runRequest({}, { managerSessionID: sessionId, project: "/code/shop", root: "/code/shop" });
  await hub.relay.call("run_create", run, { as: "host", hostId: "host-1" });

  const bob = await hub.named("bob");
  await expect(bob.start("Hello", { metadata: { sessionId } })).rejects.toThrow("There is no session");
  expect((await ann.start("Hello", { metadata: { sessionId } })).metadata.sessionId).toBe(sessionId);
});

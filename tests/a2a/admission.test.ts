import { describe, expect, it } from "vitest";
import { reaches, startHub } from "./hub.ts";
import { bindings, message, peerOf, stateOf } from "./peer.ts";

describe.each(bindings)("over %s", (binding) => {
  it.each(["", "Bearer wrong", "Basic owners-token"])(
    "the authorization %j is refused",
    async (authorization) => {
      const response = await (await startHub())
        .peer(binding)
        .request("ListTasks", {}, { headers: { authorization } });
      expect([response.status, response.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
    },
  );

  it("a named token cannot tell another caller's task from none", async () => {
    const hub = await startHub();
    const [ann, bob] = [await hub.named("ann", binding), await hub.named("bob", binding)];
    const task = await ann.start("Secret", { metadata: { skill: "team" } });
    await reaches(ann, task, "COMPLETED");
    const { runId } = task.metadata;

    const attempts = [
      ...["GetTask", "CancelTask", "SubscribeToTask", "GetSnapshot", "ListEvents"].map((method) => [
        method,
        { id: task.id },
      ]),
      ...["Create", "Get", "Delete"].map((verb) => [
        `${verb}TaskPushNotificationConfig`,
        { taskId: task.id, id: "a", url: "http://hook.test" },
      ]),
      ["ListTaskPushNotificationConfigs", { taskId: task.id }],
      ["SendMessage", { message: message("More", { taskId: task.id }) }],
      ...[runId, `${runId}.planner`].flatMap((id) => [
        ["GetSnapshot", { id }],
        ["ListEvents", { id }],
      ]),
    ];
    for (const [method, params] of attempts)
      await expect(bob.call(method, params), method).rejects.toMatchObject({
        reason: "TASK_NOT_FOUND",
        message: expect.stringMatching(/^There is no task \S+\. ListTasks/),
      });
    expect(await bob.call("ListTasks")).toMatchObject({ tasks: [], totalSize: 0 });
    for (const peer of [ann, hub.peer(binding)]) {
      expect(await peer.call("ListTasks")).toMatchObject({ totalSize: 1 });
      expect(await peer.call("GetSnapshot", { id: `${runId}.planner` })).toMatchObject({ value: "done" });
    }
  });
});

describe("a named token", () => {
  it("is stored only as a digest, and reaches nothing but A2A", async () => {
    const hub = await startHub();
    const { token } = await hub.relay.call("token_issue", { name: "ann" }, { as: "person", callId: "1" });
    const { db } = hub;
    const stored = [await db.token.findMany(), await db.journalEntry.findMany(), await db.receipt.findMany()];
    expect(JSON.stringify(stored)).not.toContain(token);
    expect(await hub.user("token_list")).toEqual({
      tokens: [{ name: "ann", createdAt: expect.any(String) }],
    });
    const response = await fetch(`${hub.url}/api/task_list`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
    });
    expect(response.status).toBe(401);
    expect(await peerOf({ url: hub.url, token }).call("ListTasks")).toMatchObject({ totalSize: 0 });
  });

  it("cannot take a name that is in use, or the owner's", async () => {
    const hub = await startHub();
    await hub.named("ann");
    for (const name of ["ann", "owner"])
      await expect(hub.named(name)).rejects.toMatchObject({ code: "CONFLICT" });
    await expect(hub.user("token_revoke", { name: "bob" })).rejects.toThrow("There are: ann.");
  });

  it("loses its streams, waits and webhooks when it is revoked", async () => {
    const hub = await startHub();
    const ann = await hub.named("ann");
    const configuration = { taskPushNotificationConfig: { url: "http://hook.test" } };
    const stream = await ann.stream("SendStreamingMessage", { message: message(), configuration });
    const waiting = ann.send().catch((error) => error);
    await Promise.all([hub.host.nextTurn(), hub.host.nextTurn()]);

    await hub.user("token_revoke", { name: "ann" });
    expect(await stream.all()).toHaveLength(1);
    expect(await waiting).toMatchObject({ http: 401 });
    expect(await hub.db.webhook.count()).toBe(0);
    await expect(ann.call("ListTasks")).rejects.toMatchObject({ http: 401 });
  });
});

it.each([
  [{}, { host: "localhost:7331" }, 200],
  [{}, { host: "[::1]:7331", origin: "http://[::1]:7331" }, 200],
  [{}, { host: "rebound.test:7331" }, 403],
  [{}, { host: "127.0.0.1.rebound.test" }, 403],
  [{}, { host: "localhost:7331", origin: "http://localhost:3000" }, 403],
  [{}, { host: "localhost:7331", origin: "null" }, 403],
  [{ publicUrl: "https://relay.test" }, { host: "relay.test", origin: "https://relay.test" }, 200],
  [{ allowRemoteAccess: true }, { host: "workstation.test:7331" }, 200],
  [{ allowRemoteAccess: true }, { host: "workstation.test:7331", origin: "https://page.test" }, 403],
])("with the settings %j, the headers %j get %i", async (a2a, given, status) => {
  const hub = await startHub({ settings: { a2a } });
  const headers = { authorization: `Bearer ${hub.token}`, ...given };
  for (const url of ["/.well-known/agent-card.json", "/a2a/rest/tasks"])
    expect((await hub.app.inject({ url, headers })).statusCode).toBe(status);
});

it('with routing.mode "pair", a task passes only between a listed pair or within a room', async () => {
  const pairs = [
    { sourceSessionID: "ses_a", targetSessionID: "ses_b" },
    { sourceSessionID: "ses_a", targetSessionID: "ses_c", bidirectional: true },
  ];
  const hub = await startHub({ settings: { routing: { mode: "pair", pairs } } });
  for (const name of "abc") await hub.host.userOpens(`ses_${name}`);
  const send = (from, to) =>
    hub
      .peer()
      .start("Hi", { metadata: { sourceSessionId: from && `ses_${from}`, sessionId: to && `ses_${to}` } })
      .then(stateOf, ({ reason }) => reason);

  expect([await send("a", "b"), await send("a", "c"), await send("c", "a")]).toEqual(
    Array(3).fill("SUBMITTED"),
  );
  expect([await send("b", "a"), await send("b", "c"), await send("", "b"), await send("a")]).toEqual(
    Array(4).fill("PERMISSION_DENIED"),
  );

  const as = (name) => ({ as: "model", sessionID: `ses_${name}`, hostId: "host-1" });
  const { roomCode } = await hub.relay.call("room_create", { kind: "private" }, as("b"));
  await hub.relay.call("room_join", { roomCode }, as("c"));
  expect(await send("b", "c")).toBe("SUBMITTED");
});

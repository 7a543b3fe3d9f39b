import { describe, expect, it } from "vitest";
import { startHub } from "./hub.ts";

const legacy = (fields = {}) => ({
  message: {
    kind: "message",
    messageId: crypto.randomUUID(),
    role: "user",
    parts: [{ kind: "text", text: "Hi" }],
    ...fields,
  },
});

describe("A2A 0.3", () => {
  it("is served without a version, blocks by default, and unwraps its results", async () => {
    const hub = await startHub();
    const parts = [
      { kind: "data", data: { n: 1 } },
      { kind: "file", file: { bytes: "aGk=", mimeType: "text/plain", name: "a.txt" } },
    ];
    const sent = hub.peer("JSONRPC", {}).call("message/send", legacy({ parts }));
    const turn = await hub.host.nextTurn();
    expect(turn.content.parts).toEqual([
      { data: { n: 1 } },
      { raw: "aGk=", mediaType: "text/plain", filename: "a.txt" },
    ]);
    await turn.finish("Hello");
    expect(await sent).toMatchObject({
      kind: "task",
      status: { state: "completed" },
      history: [{ kind: "message", role: "user", parts }],
      artifacts: [{ parts: [{ kind: "text", text: "Hello" }] }],
    });
  });

  it("marks the update at which a stream ends as final, input-required too", async () => {
    const hub = await startHub();
    const stream = await hub.peer("JSONRPC", {}).stream("message/stream", legacy());
    const turn = await hub.host.nextTurn();
    await Promise.all([turn.start(), turn.end({ kind: "taken_over", how: "typed" })]);
    expect((await stream.all()).map(({ kind, status, final }) => [kind, status.state, final])).toEqual([
      ["task", "submitted", undefined],
      ["status-update", "working", false],
      ["status-update", "input-required", true],
    ]);
  });

  it("refuses as 1.0 does", async () => {
    const peer = (await startHub()).peer("JSONRPC", { "a2a-version": "0.3" });
    const { id } = await peer.call("message/send", { ...legacy(), configuration: { blocking: false } });
    await peer.call("tasks/cancel", { id });
    for (const [code, method, params] of [
      [-32602, "message/send", {}],
      [-32602, "message/send", legacy({ parts: [] })],
      [-32602, "message/send", legacy({ role: "robot" })],
      [-32602, "message/send", legacy({ parts: [{ kind: "text", text: {} }] })],
      [-32602, "message/send", legacy({ parts: [{ kind: "file", file: { bytes: "!" } }] })],
      [
        -32005,
        "message/send",
        legacy({ parts: [{ kind: "file", file: { bytes: "", mimeType: "audio/ogg" } }] }),
      ],
      [-32004, "message/send", legacy({ taskId: id })],
      [-32004, "tasks/resubscribe", { id }],
      [-32002, "tasks/cancel", { id }],
      [-32001, "tasks/get", { id: "none" }],
      [-32601, "ListTasks", {}],
    ])
      await expect(peer.call(method, params), JSON.stringify(params)).rejects.toMatchObject({ code });
  });
});

describe("the relay dialect", () => {
  const params = {
    message: { messageId: "m", role: "user", parts: [{ text: "Hi" }] },
    sessionID: "ses_mine",
    contextId: "ctx",
  };

  it("answers at once, with a bare status and times in milliseconds", async () => {
    const hub = await startHub();
    await hub.host.userOpens("ses_mine");
    const peer = hub.peer("JSONRPC", {});
    const { task } = await peer.call("sendMessage", params);
    expect(task).toMatchObject({
      kind: "task",
      contextId: "ctx",
      status: "submitted",
      artifacts: [],
      history: [params.message],
    });
    expect([task.createdAt, task.updatedAt]).toEqual([expect.closeTo(Date.now(), -5), task.createdAt]);
    expect((await hub.host.nextTurn()).sessionID).toBe("ses_mine");
    expect(await peer.call("getTask", { taskId: task.taskId })).toEqual({ task });
    expect(await peer.call("cancelTask", { taskId: task.taskId })).toMatchObject({
      task: { status: "canceled" },
    });
  });

  it("streams the task, and then task.event notifications", async () => {
    const hub = await startHub();
    await hub.host.userOpens("ses_mine");
    const stream = await hub.peer("JSONRPC", {}).stream("sendMessageStream", params);
    await (await hub.host.nextTurn()).finish("Hello");
    const [{ task }] = await stream.all();
    const { taskId } = task;
    const artifact = { artifactId: "reply", name: "reply", parts: [{ text: "Hello" }] };
    expect(stream.envelopes).toEqual([
      { jsonrpc: "2.0", id: 7, result: { task } },
      {
        jsonrpc: "2.0",
        method: "task.event",
        params: { type: "task-artifact-update", taskId, artifact, append: false },
      },
      {
        jsonrpc: "2.0",
        method: "task.event",
        params: { type: "task-status-update", taskId, status: "completed" },
      },
    ]);
  });

  it.each([
    ["Hello", ["Hello"]],
    ["", ["Hello"]],
  ])("sends no empty text part when a streamed reply ends as %j", async (last, texts) => {
    const hub = await startHub();
    await hub.host.userOpens("ses_mine");
    const peer = hub.peer("JSONRPC", {});
    const stream = await peer.stream("sendMessageStream", params);
    const turn = await hub.host.nextTurn();
    await turn.write(0, "Hello");
    await turn.finish(last);
    const frames = await stream.all();
    expect(frames.flatMap(({ artifact }) => artifact?.parts ?? []).map(({ text }) => text)).toEqual(texts);
    expect(JSON.stringify(await peer.call("getTask", frames[0].task))).not.toContain('"text":""');
  });

  it.each(["/a2a", "/a2a/agent-card"])("finds the card at %s, with its token", async (path) => {
    const hub = await startHub();
    const response = await fetch(hub.url + path, { headers: { authorization: `Bearer ${hub.token}` } });
    expect(await response.json()).toMatchObject({ name: "Team Relay", url: `${hub.url}/a2a` });
    expect((await fetch(hub.url + path)).status).toBe(401);
  });
});

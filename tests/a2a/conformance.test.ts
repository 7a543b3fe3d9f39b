import { describe, expect, it } from "vitest";
import { startHub } from "./hub.ts";
import { artifactOf, bindings, message, STATECHART, stateOf, story } from "./peer.ts";

const send = (fields, configuration) => ["SendMessage", { message: message("Hi", fields), configuration }];
const withPart = (part) => send({ parts: [part] });
const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);
const unknown = { id: "task-none", taskId: "task-none" };

/** Reason, JSON-RPC code and HTTP status, then each way to get it. `done` is a completed task, and `open` a waiting one. */
const refusals = [
  [
    "PARSE_ERROR",
    -32700,
    400,
    {
      "broken JSON": () => [...send(), { body: '{"jsonrpc": ' }],
      "bytes that are not UTF-8": () => [...send(), { body: Buffer.from([0x22, 0xff, 0x22]) }],
    },
  ],
  [
    "INVALID_REQUEST",
    -32600,
    400,
    {
      "an array for a body": () => [...send(), { body: "[]" }],
      "a number for a body": () => [...send(), { body: "4" }],
      "JSON deeper than 64 levels": () => withPart({ data: nested(64) }),
    },
  ],
  [
    "METHOD_NOT_FOUND",
    -32601,
    404,
    {
      "an unknown method": () => ["Frobnicate", {}],
      "the name of an inherited property": () => ["constructor", {}],
      "a 0.3 method under 1.0": () => ["message/send", {}],
    },
  ],
  [
    "INVALID_PARAMS",
    -32602,
    400,
    {
      "no message": () => ["SendMessage", {}],
      "no messageId": () => send({ messageId: undefined }),
      "no parts": () => send({ parts: [] }),
      "too many parts": () => send({ parts: Array(257).fill({ text: "a" }) }),
      "the agent's role": () => send({ role: "ROLE_AGENT" }),
      "an empty part": () => withPart({}),
      "a part of two kinds": () => withPart({ text: "a", raw: "YQ==" }),
      "an object as text": () => withPart({ text: {} }),
      "bad base64": () => withPart({ raw: "not base64!" }),
      "a file: URL": () => withPart({ url: "file:///code/shop/.env" }),
      "a message over 256 KiB": () => withPart({ text: "é".repeat(131_073) }),
      "an unknown skill": () => send({ metadata: { skill: "juggling" } }),
      "a contextId that is not the task's": ({ open }) => send({ taskId: open.id, contextId: "other" }),
      "a negative historyLength": ({ done }) => ["GetTask", { id: done.id, historyLength: -1 }],
      "a pageSize that is no number": () => ["ListTasks", { pageSize: "abc" }],
      "a pageSize of 0": () => ["ListTasks", { pageSize: 0 }],
      "a pageSize of 101": () => ["ListTasks", { pageSize: 101 }],
      "a made-up pageToken": () => ["ListTasks", { pageToken: "abc" }],
      "an unknown status": () => ["ListTasks", { status: "TASK_STATE_NAPPING" }],
      "a bad timestamp": () => ["ListTasks", { statusTimestampAfter: "yesterday" }],
      "a webhook without a URL": ({ open }) => ["CreateTaskPushNotificationConfig", { taskId: open.id }],
      "a line break in a webhook's token": ({ open }) => [
        "CreateTaskPushNotificationConfig",
        { taskId: open.id, url: "http://hook.test", token: "a\r\nb" },
      ],
      "an unknown machine": () => ["GetMachine", { machine: "toaster" }],
      "a position past the journal": ({ open }) => ["GetSnapshot", { id: open.id, at: 999 }],
      "a made-up Last-Event-ID": ({ open }) => [
        "SubscribeToTask",
        { id: open.id },
        { headers: { "last-event-id": "999" } },
      ],
    },
  ],
  [
    "TASK_NOT_FOUND",
    -32001,
    404,
    {
      "a message to an unknown task": () => send({ taskId: unknown.id }),
      ...Object.fromEntries(
        [
          "GetTask",
          "CancelTask",
          "SubscribeToTask",
          "CreateTaskPushNotificationConfig",
          "GetTaskPushNotificationConfig",
          "ListTaskPushNotificationConfigs",
          "DeleteTaskPushNotificationConfig",
          "GetSnapshot",
          "ListEvents",
        ].map((method) => [
          `${method} of an unknown task`,
          () => [method, { ...unknown, url: "http://hook.test" }],
        ]),
      ),
      "an unknown push config": ({ open }) => [
        "GetTaskPushNotificationConfig",
        { taskId: open.id, id: "none" },
      ],
    },
  ],
  [
    "TASK_NOT_CANCELABLE",
    -32002,
    400,
    {
      "canceling a completed task": ({ done }) => ["CancelTask", { id: done.id }],
    },
  ],
  [
    "UNSUPPORTED_OPERATION",
    -32004,
    400,
    {
      "a message to a completed task": ({ done }) => send({ taskId: done.id }),
      "a stream to a completed task": ({ done }) => ["SendStreamingMessage", send({ taskId: done.id })[1]],
      "subscribing to a completed task": ({ done }) => ["SubscribeToTask", { id: done.id }],
    },
  ],
  [
    "CONTENT_TYPE_NOT_SUPPORTED",
    -32005,
    400,
    {
      "a part of an unknown media type": () => withPart({ raw: "YQ==", mediaType: "application/x-unknown" }),
      "binary data that says it is text": () => withPart({ raw: "/w==", mediaType: "text/plain" }),
      "a picture for a team": () =>
        send({ parts: [{ raw: "YQ==", mediaType: "image/png" }], metadata: { skill: "team" } }),
    },
  ],
  [
    "VERSION_NOT_SUPPORTED",
    -32009,
    400,
    {
      "version 2.0": () => [...send(), { headers: { "a2a-version": "2.0" } }],
      "version 1.1 in the query": () => [
        ...send(),
        { headers: { "a2a-version": "" }, query: "A2A-Version=1.1" },
      ],
    },
  ],
];

describe.each(bindings)("over %s", (binding) => {
  async function withTasks() {
    const hub = await startHub();
    const peer = hub.peer(binding);
    const [done] = await Promise.all([
      peer.send("First"),
      hub.host.nextTurn().then((turn) => turn.finish("Answer")),
    ]);
    return { hub, peer, done, open: await peer.start("Second") };
  }

  it("refuses every wrong request with its reason and code, and stores nothing", async () => {
    const { hub, peer, ...tasks } = await withTasks();
    for (const [reason, code, http, ways] of refusals) {
      const expected = binding === "JSONRPC" ? { code, http: 200 } : { code: http, http };
      const info = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        reason,
        domain: "a2a-protocol.org",
      };
      for (const [way, request] of Object.entries(ways)) {
        const { details, ...refusal } = await peer.call(...request(tasks)).catch((error) => error);
        expect.soft([refusal, details?.[0]], way).toEqual([{ reason, ...expected }, info]);
      }
    }
    expect(await hub.db.actor.count({ where: { machine: "task" } })).toBe(2);
  });

  it("names the wrong field in a google.rpc.BadRequest", async () => {
    const peer = (await startHub()).peer(binding);
    const { details } = await peer.call(...withPart({ raw: "!" })).catch((error) => error);
    expect(details[1]).toEqual({
      "@type": "type.googleapis.com/google.rpc.BadRequest",
      fieldViolations: [{ field: "message.parts.0.raw", description: "must be base64" }],
    });
  });

  it("refuses a body that is too large or not JSON with HTTP's own status", async () => {
    const hub = await startHub();
    const peer = hub.peer(binding);
    await expect(peer.call(...send(), { headers: { "content-type": "text/plain" } })).rejects.toMatchObject({
      http: 415,
      reason: "CONTENT_TYPE_NOT_SUPPORTED",
    });
    // Only the length is sent: the refusal does not wait for the body.
    const headers = {
      authorization: `Bearer ${hub.token}`,
      "content-type": "application/json",
      "content-length": String(8 * 2 ** 20 + 1),
    };
    const response = await hub.app.inject({
      method: "POST",
      url: binding === "JSONRPC" ? "/a2a" : "/a2a/rest/message:send",
      headers,
      payload: "{",
    });
    expect([response.statusCode, response.json().error.message]).toEqual([
      413,
      "The request is larger than 8 MiB.",
    ]);
  });

  it("hides the cause of an internal error", async () => {
    const hub = await startHub();
    hub.relay.engine.react(() => Promise.reject(new Error("ENOENT /home/me/secret")));
    const refusal = await hub
      .peer(binding)
      .start()
      .catch((error) => error);
    expect(refusal).toMatchObject({ reason: "INTERNAL_ERROR", code: binding === "JSONRPC" ? -32603 : 500 });
    expect(refusal.message).not.toContain("secret");
    expect(hub.errors.splice(0).join()).toContain("secret");
    expect(await hub.db.task.count()).toBe(0);
  });

  // -32003, -32007 and -32008 are owed only by an agent that lacks push, lacks the card or requires an extension.
  it("declares what it serves, so that no capability error is ever due", async () => {
    const card = await (await startHub()).peer(binding).call("GetExtendedAgentCard");
    expect(card.capabilities).toMatchObject({
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: true,
      extensions: [{ uri: STATECHART, required: false, params: { projects: ["/code/shop"] } }],
    });
  });

  it("takes a patch version, the version in the query, and A2A's media type", async () => {
    const peer = (await startHub()).peer(binding);
    for (const options of [
      { headers: { "a2a-version": "1.0.7" } },
      { headers: { "a2a-version": "" }, query: "A2A-Version=1.0" },
      { headers: { "content-type": "application/a2a+json" } },
    ])
      expect(stateOf((await peer.call(...send({}, { returnImmediately: true }), options)).task)).toBe(
        "SUBMITTED",
      );
  });

  it("reads ProtoJSON's other spellings, and ignores unknown fields", async () => {
    const peer = (await startHub()).peer(binding);
    const spelled = {
      message_id: "m",
      context_id: "mine",
      task_id: "",
      role: 1,
      parts: [{ raw: "Pz8_", text: null }],
      later: 1,
    };
    const { task } = await peer.call("SendMessage", {
      message: spelled,
      configuration: { return_immediately: true },
    });
    expect(task.history).toEqual([
      { messageId: "m", contextId: "mine", taskId: task.id, role: "ROLE_USER", parts: [{ raw: "Pz8/" }] },
    ]);
  });

  it("blocks until the end, and then returns all artifacts and only core fields", async () => {
    const { done } = await withTasks();
    expect(done).toEqual({
      id: expect.stringMatching(/^task-/),
      contextId: expect.any(String),
      status: { state: "TASK_STATE_COMPLETED", timestamp: expect.stringMatching(/^\d{4}-.*T.*Z$/) },
      artifacts: [{ artifactId: "reply", name: "reply", parts: [{ text: "Answer" }] }],
      history: [expect.objectContaining({ role: "ROLE_USER", parts: [{ text: "First" }] })],
      metadata: { skill: "session", sessionId: "ses_host-1_1", createdAt: expect.any(String) },
    });
  });

  it("gives the latest messages of the history, or none for 0", async () => {
    const { peer, open } = await withTasks();
    const more = await peer.start("Third", { taskId: open.id });
    expect(more).toMatchObject({ id: open.id, contextId: open.contextId });
    const texts = async (historyLength) =>
      (await peer.call("GetTask", { id: open.id, historyLength })).history?.map(({ parts }) => parts[0].text);
    expect([await texts(0), await texts(1), await texts(9)]).toEqual([
      undefined,
      ["Third"],
      ["Second", "Third"],
    ]);
  });

  it("lists the newest status first, by cursor, with artifacts only on request", async () => {
    const { peer, done, open } = await withTasks();
    const first = await peer.call("ListTasks", { pageSize: 1 });
    expect(first).toMatchObject({ tasks: [{ id: open.id }], pageSize: 1, totalSize: 2 });
    const last = await peer.call("ListTasks", { pageSize: 1, pageToken: first.nextPageToken });
    expect(last).toMatchObject({ tasks: [{ id: done.id }], nextPageToken: "", totalSize: 2 });
    expect(last.tasks[0]).not.toHaveProperty("artifacts");

    const only = async (filter) => (await peer.call("ListTasks", filter)).tasks.map(({ id }) => id);
    expect(await only({ contextId: done.contextId })).toEqual([done.id]);
    expect(await only({ status: "TASK_STATE_SUBMITTED" })).toEqual([open.id]);
    expect(await only({ statusTimestampAfter: open.status.timestamp })).toEqual([open.id]);
    expect(artifactOf((await peer.call("ListTasks", { includeArtifacts: true })).tasks[1])).toEqual({
      text: "Answer",
    });
    expect(await peer.call("ListTasks", { contextId: "none" })).toEqual({
      tasks: [],
      nextPageToken: "",
      pageSize: 50,
      totalSize: 0,
    });
  });

  it("pages through tasks of one instant without losing or repeating any", async () => {
    const peer = (await startHub({ clock: { now: () => 1000, after: () => () => {} } })).peer(binding);
    const sent = await Promise.all([1, 2, 3, 4, 5].map(() => peer.start()));
    const seen = [];
    for (let pageToken = null; pageToken !== ""; ) {
      const page = await peer.call("ListTasks", { pageSize: 2, ...(pageToken && { pageToken }) });
      seen.push(...page.tasks.map(({ id }) => id));
      pageToken = page.nextPageToken;
    }
    expect(seen.sort()).toEqual(sent.map(({ id }) => id).sort());
  });

  it("streams a Task, then updates, and closes at the end", async () => {
    const hub = await startHub();
    const stream = await hub.peer(binding).stream("SendStreamingMessage", { message: message() });
    const turn = await hub.host.nextTurn();
    await Promise.all([
      turn.start(),
      turn.write(0, "Good "),
      turn.write(5, "mor"),
      turn.finish("Good morning"),
    ]);
    expect(story(await stream.all())).toEqual([
      "task SUBMITTED",
      "WORKING",
      "=Good ",
      "+mor",
      "+ning|",
      "COMPLETED",
    ]);
    const framing = stream.envelopes.map((envelope) => [envelope.jsonrpc, envelope.id]);
    expect(framing).toEqual(Array(6).fill(binding === "JSONRPC" ? ["2.0", 7] : [undefined, undefined]));
  });

  it("cancels once, and a second time changes nothing", async () => {
    const { peer, open } = await withTasks();
    const canceled = await peer.call("CancelTask", { id: open.id });
    expect(stateOf(canceled)).toBe("CANCELED");
    await expect(peer.call("CancelTask", { id: open.id })).rejects.toMatchObject({
      reason: "TASK_NOT_CANCELABLE",
    });
    expect((await peer.get(open)).status).toEqual(canceled.status);
  });

  it("keeps push configs until they are deleted, which may be done twice", async () => {
    const { peer, open } = await withTasks();
    const config = {
      taskId: open.id,
      id: "a/b",
      url: "https://hook.test/a",
      token: "t",
      authentication: { scheme: "Bearer", credentials: "c" },
    };
    const name = { taskId: open.id, id: config.id };
    expect(await peer.call("CreateTaskPushNotificationConfig", config)).toEqual(config);
    const other = await peer.call("CreateTaskPushNotificationConfig", { taskId: open.id, url: config.url });
    expect(await peer.call("GetTaskPushNotificationConfig", name)).toEqual(config);
    const page = await peer.call("ListTaskPushNotificationConfigs", { taskId: open.id, pageSize: 1 });
    const rest = await peer.call("ListTaskPushNotificationConfigs", {
      taskId: open.id,
      pageToken: page.nextPageToken,
    });
    expect([...page.configs, ...rest.configs].map(({ id }) => id)).toEqual([config.id, other.id].sort());
    for (const _ of [1, 2]) expect(await peer.call("DeleteTaskPushNotificationConfig", name)).toEqual({});
    expect(await peer.call("ListTaskPushNotificationConfigs", { taskId: open.id })).toEqual({
      configs: [other],
      nextPageToken: "",
    });
  });

  it("adds the snapshot only for a caller that asks for the extension, and echoes only what it activated", async () => {
    const { peer, done } = await withTasks();
    const headers = { "a2a-extensions": `urn:other, ${STATECHART}` };
    expect((await peer.request("GetTask", done, { headers })).headers.get("a2a-extensions")).toBe(STATECHART);
    expect((await peer.call("GetTask", { id: done.id }, { headers })).metadata[STATECHART]).toEqual(
      await peer.call("GetSnapshot", { id: done.id }),
    );
    expect(done.metadata).not.toHaveProperty([STATECHART]);
  });
});

describe("JSON-RPC", () => {
  it.each([
    ["null", null],
    ['{"id": 3, "method": "GetTask"}', 3],
    ['{"jsonrpc": "2.0", "id": "a"}', "a"],
    ['{"jsonrpc": "2.0", "id": {}, "method": "ListTasks"}', null],
    ['{"jsonrpc": "2.0", "method": "ListTasks"}', null],
  ])("refuses the envelope %s under the id %s", async (body, id) => {
    const response = await (await startHub()).peer().request("", {}, { body });
    expect(await response.json()).toMatchObject({ jsonrpc: "2.0", id, error: { code: -32600 } });
  });
});

describe("HTTP+JSON", () => {
  it("subscribes with GET too, in lines that end with LF", async () => {
    const hub = await startHub();
    const task = await hub.peer().start();
    const response = await fetch(`${hub.url}/a2a/rest/tasks/${task.id}:subscribe`, {
      headers: { authorization: `Bearer ${hub.token}` },
    });
    await hub.peer().call("CancelTask", task);
    expect(await response.text()).toMatch(/^(id: \d+\ndata: \{[^\r\n]+\n\n){2}$/);
  });

  it("answers in A2A's media type to a client that knows it, and does not serve 0.3", async () => {
    const peer = (await startHub()).peer("HTTP+JSON");
    const typeFor = async (headers) =>
      (await peer.request("ListTasks", {}, { headers })).headers.get("content-type");
    expect(await typeFor({ accept: "application/a2a+json" })).toMatch(/^application\/a2a\+json/);
    expect(await typeFor({})).toMatch(/^application\/json/);
    await expect(peer.call("ListTasks", {}, { headers: { "a2a-version": "0.3" } })).rejects.toMatchObject({
      reason: "VERSION_NOT_SUPPORTED",
    });
  });
});

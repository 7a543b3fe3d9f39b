import fc from "fast-check";
import { expect, it } from "vitest";
import { reaches, startHub } from "./hub.ts";
import { message } from "./peer.ts";

const awkward = fc.oneof(
  fc.jsonValue({ maxDepth: 2, stringUnit: "binary" }),
  fc.constantFrom(
    undefined,
    "",
    "\0",
    "\ud800",
    "%",
    "..",
    "__proto__",
    -1,
    2 ** 53,
    1e308,
    [],
    {},
    JSON.parse('{"__proto__": {"a": 1}}'),
    { toString: 1 },
    { contains: "" },
  ),
);

const pathsOf = (value, path = []) => [
  path,
  ...(value && typeof value === "object"
    ? Object.entries(value).flatMap(([key, inner]) => pathsOf(inner, [...path, key]))
    : []),
];

function replaced(value, [key, ...rest], substitute) {
  if (key === undefined) return substitute;
  if (value === null || typeof value !== "object") return value;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: replaced(value[key], rest, substitute),
  });
}

/** A valid request with up to two of its values replaced, which gets deeper into a parser than noise does. */
const damaged = (valid) =>
  fc
    .array(fc.tuple(fc.constantFrom(...pathsOf(valid)), awkward), { minLength: 1, maxLength: 2 })
    .map((changes) =>
      changes.reduce((value, [path, substitute]) => replaced(value, path, substitute), valid),
    );

function validRequests(id) {
  // The name never resolves, so no notification leaves the test.
  const hook = { id: "h", url: "http://hook.test", token: "t" };
  const parts = [{ text: "a" }, { data: { b: 1 } }, { raw: "YQ==", mediaType: "text/plain", filename: "c" }];
  const metadata = { skill: "session", project: "shop", sessionId: "" };
  const configuration = {
    historyLength: 1,
    taskPushNotificationConfig: { ...hook, authentication: { scheme: "Bearer", credentials: "c" } },
  };
  const old = {
    messageId: "m",
    role: "user",
    parts: [
      { kind: "text", text: "a" },
      { kind: "file", file: { bytes: "YQ==", name: "n" } },
    ],
  };
  const oldHook = { ...hook, authentication: { schemes: ["Bearer"] } };
  const list = {
    contextId: "c",
    status: 2,
    pageSize: 5,
    pageToken: "",
    statusTimestampAfter: "2026-01-01T00:00:00Z",
    includeArtifacts: true,
  };
  const rpc = (method, params) => ["POST", "/a2a", { jsonrpc: "2.0", id: 1, method, params }];
  return [
    rpc("SendMessage", {
      message: message("", { parts, metadata, contextId: "c", taskId: "" }),
      configuration,
    }),
    rpc("SendStreamingMessage", { message: message("", { parts, metadata }) }),
    rpc("ListTasks", list),
    rpc("GetTask", { id, historyLength: 1 }),
    rpc("CancelTask", { id }),
    rpc("CreateTaskPushNotificationConfig", { taskId: id, ...hook }),
    rpc("ListTaskPushNotificationConfigs", { taskId: id, pageSize: 1, pageToken: "a" }),
    rpc("GetSnapshot", { id, at: 1 }),
    rpc("ListEvents", { id, afterSeq: 1 }),
    rpc("GetMachine", { machine: "task" }),
    rpc("message/send", {
      message: old,
      configuration: { blocking: false, pushNotificationConfig: oldHook },
    }),
    rpc("tasks/pushNotificationConfig/set", { taskId: id, pushNotificationConfig: oldHook }),
    rpc("sendMessage", { message: { ...old, parts }, sessionID: null, contextId: "c", metadata }),
    ["POST", "/a2a/rest/message:send", { message: message("", { parts, metadata }), configuration }],
    ["POST", `/a2a/rest/tasks/${id}/pushNotificationConfigs`, hook],
    ["GET", "/a2a/rest/tasks", list],
  ];
}

it("answers damaged requests with a result or a refusal, and stores whole tasks or none", async () => {
  const hub = await startHub();
  hub.host.answerAtOnce();
  const { id } = await hub.peer().send();
  const headers = { authorization: `Bearer ${hub.token}`, "content-type": "application/json" };
  const requests = fc.oneof(
    ...validRequests(id).map(([method, url, valid]) => damaged(valid).map((body) => ({ method, url, body }))),
  );
  const cut = fc
    .option(fc.nat(200), { freq: 2, nil: undefined })
    .map((length) => (length % 8 === 0 ? length : undefined));
  let serial = 0;
  let refused = 0;

  await fc.assert(
    fc.asyncProperty(requests, cut, async ({ method, url, body }, length) => {
      const json = JSON.stringify(body ?? null).replace(/"messageId":"[\w-]+"/, `"messageId":"m${++serial}"`);
      const query = Object.entries(body ?? {}).map(([key, value]) => [
        key,
        typeof value === "string" ? value : JSON.stringify(value),
      ]);
      const sent =
        method === "GET"
          ? { url: `${url}?${new URLSearchParams(query)}` }
          : { url, payload: json.slice(0, length) };
      const before = await hub.db.task.count();
      const response = await hub.app.inject({ method, headers, ...sent });
      expect(response.statusCode).toBeLessThan(500);
      const error = response.body.startsWith("{") && response.json().error;
      if (!error) return;
      refused += 1;
      expect(error.code).not.toBe(-32603);
      expect(await hub.db.task.count()).toBe(before);
    }),
    { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 800) },
  );

  const rows = await hub.db.task.findMany();
  expect([refused > 300, rows.length > 20]).toEqual([true, true]);
  expect(await hub.db.actor.count({ where: { machine: "task" } })).toBe(rows.length);
  for (const row of rows) await reaches(hub.peer(), row, "COMPLETED");
});

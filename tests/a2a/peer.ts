import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { onTestFinished } from "vitest";

export const STATECHART = "urn:opencode-team-relay:statechart:v1";
export const bindings = ["JSONRPC", "HTTP+JSON"];

export const message = (text = "Hello", fields = {}) => ({
  messageId: randomUUID(),
  role: "ROLE_USER",
  parts: [{ text }],
  ...fields,
});

export const stateOf = ({ status }) => status.state.replace("TASK_STATE_", "");
export const noteOf = ({ status }) => status.message?.parts[0].text;
export const artifactOf = ({ artifacts }, id = "reply") =>
  artifacts.find(({ artifactId }) => artifactId === id)?.parts[0];

/** A stream's frames in a few words each. */
export const story = (frames) =>
  frames.map(({ task, statusUpdate, artifactUpdate: update }) => {
    if (task) return `task ${stateOf(task)}`;
    if (statusUpdate) return stateOf(statusUpdate);
    return `${update.append ? "+" : "="}${update.artifact.parts[0].text}${update.lastChunk ? "|" : ""}`;
  });

const routes = {
  SendMessage: "POST message:send",
  SendStreamingMessage: "POST message:stream",
  GetTask: "GET tasks/{id}",
  ListTasks: "GET tasks",
  CancelTask: "POST tasks/{id}:cancel",
  SubscribeToTask: "POST tasks/{id}:subscribe",
  CreateTaskPushNotificationConfig: "POST tasks/{taskId}/pushNotificationConfigs",
  GetTaskPushNotificationConfig: "GET tasks/{taskId}/pushNotificationConfigs/{id}",
  ListTaskPushNotificationConfigs: "GET tasks/{taskId}/pushNotificationConfigs",
  DeleteTaskPushNotificationConfig: "DELETE tasks/{taskId}/pushNotificationConfigs/{id}",
  GetExtendedAgentCard: "GET extendedAgentCard",
  GetSnapshot: "GET statechart/snapshots/{id}",
  ListEvents: "GET statechart/events/{id}",
  GetMachine: "GET statechart/machines/{machine}",
};

/** A caller that speaks plain HTTP, so that tests see exactly what is on the wire. A refusal rejects. */
export function peerOf({ url, token }, binding = "JSONRPC", usual = { "a2a-version": "1.0" }) {
  const isRpc = binding === "JSONRPC";

  function request(method, params, { headers = {}, body = undefined, query = "", signal = undefined } = {}) {
    const all = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      ...usual,
      ...headers,
    };
    const post = (to, json) =>
      fetch(to, { method: "POST", headers: all, body: body ?? JSON.stringify(json), signal });
    if (isRpc) return post(`${url}/a2a?${query}`, { jsonrpc: "2.0", id: 7, method, params });
    const rest = { ...params };
    const [verb, pattern] = (Object.hasOwn(routes, method) ? routes[method] : `POST ${method}`).split(" ");
    const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
      delete rest[name];
      return encodeURIComponent(params[name]);
    });
    if (verb === "POST") return post(`${url}/a2a/rest/${path}?${query}`, rest);
    return fetch(`${url}/a2a/rest/${path}?${new URLSearchParams(rest)}&${query}`, {
      method: verb,
      headers: all,
    });
  }

  async function resultOf(response) {
    const { error, ...body } = await response.json();
    if (!error) return isRpc ? body.result : body;
    const details = error.data ?? error.details;
    throw Object.assign(new Error(error.message), {
      code: error.code,
      http: response.status,
      reason: details[0].reason,
      details,
    });
  }

  const call = async (method, params = {}, options = {}) => resultOf(await request(method, params, options));

  async function stream(method, params, options = {}) {
    const hangUp = new AbortController();
    onTestFinished(() => hangUp.abort());
    const response = await request(method, params, { ...options, signal: hangUp.signal });
    if (response.headers.get("content-type") !== "text/event-stream") await resultOf(response);
    const events = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    const reader = {
      ids: [],
      envelopes: [],
      frames: [],
      hangUp: () => hangUp.abort(),
      async next() {
        const { value } = await events.read();
        if (!value) return undefined;
        const envelope = JSON.parse(value.data);
        reader.ids.push(value.id);
        reader.envelopes.push(envelope);
        reader.frames.push(isRpc ? (envelope.result ?? envelope.params) : envelope);
        return reader.frames.at(-1);
      },
      /** Every frame, once the stream has ended. */
      async all() {
        while (await reader.next());
        return reader.frames;
      },
    };
    await reader.next();
    return reader;
  }

  const send = async (text, fields, configuration) =>
    (await call("SendMessage", { message: message(text, fields), configuration })).task;
  return {
    request,
    call,
    stream,
    send,
    /** Sends without waiting. */
    start: (text, fields) => send(text, fields, { returnImmediately: true }),
    get: ({ id }) => call("GetTask", { id }),
  };
}

/** A webhook on loopback that answers with these statuses in turn, and then with 200. */
export async function startWebhook(statuses = [], headers = {}) {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(await readText(request));
    received.push({ headers: request.headers, path: request.url, body });
    response.writeHead(statuses.shift() ?? 200, headers).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}/hook`, received };
}

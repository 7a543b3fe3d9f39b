import { A2A_CONTENT_TYPE } from "@a2a-js/sdk";
import type { FastifyReply, FastifyRequest } from "fastify";
import { isRecord } from "../contract/records.ts";
import { readBody } from "./body.ts";
import { type Admitted, callOf, type Methods, namedVersion } from "./call.ts";
import { asRefusal, Refusal, restErrorOf } from "./errors.ts";
import { sendFrames } from "./frames.ts";

/** Matched here, since Fastify's router reads the colon in `{id}:cancel` as the start of a parameter. */
const routes = Object.entries({
  "POST message:send": "SendMessage",
  "POST message:stream": "SendStreamingMessage",
  "GET tasks": "ListTasks",
  "POST tasks/{id}:cancel": "CancelTask",
  // The specification's prose says POST and its proto says GET. Clients follow either.
  "POST tasks/{id}:subscribe": "SubscribeToTask",
  "GET tasks/{id}:subscribe": "SubscribeToTask",
  "GET tasks/{id}": "GetTask",
  "POST tasks/{taskId}/pushNotificationConfigs": "CreateTaskPushNotificationConfig",
  "GET tasks/{taskId}/pushNotificationConfigs": "ListTaskPushNotificationConfigs",
  "GET tasks/{taskId}/pushNotificationConfigs/{id}": "GetTaskPushNotificationConfig",
  "DELETE tasks/{taskId}/pushNotificationConfigs/{id}": "DeleteTaskPushNotificationConfig",
  "GET extendedAgentCard": "GetExtendedAgentCard",
  "GET statechart/snapshots/{id}": "GetSnapshot",
  "GET statechart/events/{id}": "ListEvents",
  "GET statechart/machines/{machine}": "GetMachine",
}).map(([route, name]) => ({
  route,
  name,
  pattern: new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
}));

export const REST_PREFIX = "/a2a/rest/";

export async function serveRest(
  request: FastifyRequest,
  reply: FastifyReply,
  admitted: Admitted,
  methods: Methods,
): Promise<unknown> {
  if (namedVersion(request) === "0.3")
    throw new Refusal(
      "VERSION_NOT_SUPPORTED",
      "HTTP+JSON is served in A2A 1.0. Use JSON-RPC at /a2a for 0.3.",
    );
  // The path as it came, so that an id may hold an encoded slash.
  const asked = `${request.method} ${request.url.slice(REST_PREFIX.length).replace(/\?.*/s, "")}`;
  const found = routes.find(({ pattern }) => pattern.test(asked));
  const method = found && methods[found.name];
  if (!found || !method)
    throw new Refusal(
      "METHOD_NOT_FOUND",
      `There is no such route. There are: ${routes.map(({ route }) => route).join(", ")}.`,
    );

  const body = readBody(request) ?? {};
  if (!isRecord(body)) throw new Refusal("INVALID_REQUEST", "The body must be a JSON object.");
  const inPath = Object.entries(found.pattern.exec(asked)?.groups ?? {}).map(([name, value]) => [
    name,
    decodeURIComponent(value),
  ]);
  const params = { ...(request.query as object), ...body, ...Object.fromEntries(inPath) };
  const outcome = await method(params, callOf(request, reply, admitted, "1.0"));
  return "frames" in outcome ? sendFrames(reply, outcome.frames) : typed(request, reply).send(outcome.result);
}

export function refuseRest(request: FastifyRequest, reply: FastifyReply, cause: unknown): FastifyReply {
  const error = restErrorOf(asRefusal(cause, request.log));
  return typed(request, reply).code(error.code).send({ error });
}

/** A2A's own media type came with 1.0.1, and clients that have not heard of it expect plain JSON. */
function typed({ headers }: FastifyRequest, reply: FastifyReply): FastifyReply {
  const knowsIt = `${headers.accept} ${headers["content-type"]}`.includes(A2A_CONTENT_TYPE);
  return reply.type(knowsIt ? A2A_CONTENT_TYPE : "application/json");
}

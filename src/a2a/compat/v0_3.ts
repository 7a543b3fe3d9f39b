import { StreamResponse } from "@a2a-js/sdk";
import { V03PushNotificationSerializer } from "@a2a-js/sdk/compat/v0_3/server";
import { z } from "zod";
import type { Methods } from "../call.ts";
import type { Frame } from "../frames.ts";
import type { Dialect } from "../json-rpc.ts";
import type { Target } from "../push/webhooks.ts";
import { partList } from "../requests.ts";
import { delegate } from "./delegate.ts";

// A2A 0.3 over JSON-RPC. Requests are only reshaped here: the 1.0 methods check their values.

const anything = z.unknown().optional();

const Part = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("text"), text: z.string() }),
  z.object({ kind: z.literal("data"), data: z.record(z.string(), z.unknown()) }),
  z
    .object({
      kind: z.literal("file"),
      file: z.object({ bytes: anything, uri: anything, mimeType: anything, name: anything }),
    })
    .transform(({ file }) => ({
      raw: file.bytes,
      url: file.uri,
      mediaType: file.mimeType,
      filename: file.name,
    })),
]);

const Webhook = z.looseObject({
  id: anything,
  authentication: z
    .object({ schemes: z.tuple([z.string()], z.unknown()), credentials: anything })
    .transform(({ schemes: [scheme], credentials }) => ({ scheme, credentials }))
    .nullish(),
});

const Send = z.looseObject({
  message: z.looseObject({
    kind: z.literal("message").optional(),
    role: z.literal("user").transform(() => "ROLE_USER"),
    parts: partList.pipe(z.array(Part)),
  }),
  configuration: z
    .object({
      blocking: z.boolean().nullish(),
      historyLength: anything,
      pushNotificationConfig: Webhook.nullish(),
    })
    .transform(({ blocking, historyLength, pushNotificationConfig }) => ({
      historyLength,
      returnImmediately: blocking === false,
      taskPushNotificationConfig: pushNotificationConfig,
    }))
    .nullish(),
});

// In 0.3 a task's one config needs no id of its own.
const SetWebhook = z
  .object({ taskId: z.string(), pushNotificationConfig: Webhook })
  .transform(({ taskId, pushNotificationConfig: config }) => ({
    ...config,
    taskId,
    id: config.id || taskId,
  }));

const WebhookName = z
  .object({ id: z.string(), pushNotificationConfigId: anything })
  .transform(({ id, pushNotificationConfigId }) => ({ taskId: id, id: pushNotificationConfigId ?? id }));

const serializer = new V03PushNotificationSerializer();

/** The SDK exports its translation to 0.3 only inside this serializer. */
export function legacyFormOf(response: StreamResponse): Record<string, unknown> {
  return JSON.parse(serializer.serialize(response).body);
}

export function legacyDialect(core: Methods): Dialect {
  const event = (json: object, frame?: Frame): object => {
    const legacy = legacyFormOf(StreamResponse.fromJSON(json));
    // The SDK says `final: false` at input-required, although the stream ends there.
    return legacy.kind === "status-update" ? { ...legacy, final: frame?.isLast } : legacy;
  };
  const task = (json: object): object => event({ task: json });
  const config = ({ taskId, authentication: given, ...rest }: Target & { taskId: string }): object => {
    const authentication = given && { schemes: [given.scheme], credentials: given.credentials };
    return { taskId, pushNotificationConfig: { ...rest, authentication } };
  };
  const configs = (page: { configs: Parameters<typeof config>[0][] }): object => page.configs.map(config);

  const methods: Methods = {
    "message/send": (params, call) => delegate(core.SendMessage, Send.parse(params), call, event),
    "message/stream": (params, call) => delegate(core.SendStreamingMessage, Send.parse(params), call, event),
    "tasks/get": (params, call) => delegate(core.GetTask, params, call, task),
    "tasks/cancel": (params, call) => delegate(core.CancelTask, params, call, task),
    "tasks/resubscribe": (params, call) => delegate(core.SubscribeToTask, params, call, event),
    "tasks/pushNotificationConfig/set": (params, call) =>
      delegate(core.CreateTaskPushNotificationConfig, SetWebhook.parse(params), call, config),
    "tasks/pushNotificationConfig/get": (params, call) =>
      delegate(core.GetTaskPushNotificationConfig, WebhookName.parse(params), call, config),
    "tasks/pushNotificationConfig/list": (params, call) =>
      delegate(core.ListTaskPushNotificationConfigs, WebhookName.parse(params), call, configs),
    "tasks/pushNotificationConfig/delete": (params, call) =>
      delegate(core.DeleteTaskPushNotificationConfig, WebhookName.parse(params), call, () => null),
    "agent/getAuthenticatedExtendedCard": (params, call) =>
      delegate(core.GetExtendedAgentCard, params, call, (card: object) => card),
  };
  return { methods, versions: ["0.3"] };
}

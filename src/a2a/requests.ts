import { TaskState as WireState } from "@a2a-js/sdk";
import { z } from "zod";
import { CallerChoices } from "../contract/caller-choices.ts";
import { count, flag } from "../contract/operations/arguments.ts";
import { isRecord } from "../contract/records.ts";
import { TaskSkill, TaskState } from "../contract/tasks.ts";
import { wireStateOf } from "./mapping.ts";
import { refuseNearMisses } from "./near-misses.ts";

// The parameters of A2A 1.0. The SDK's decoders turn any value into some request, so these check instead.

const MAX_PARTS = 256;
const MAX_REFERENCES = 256;
const INT32_MAX = 2 ** 31 - 1;

/** An object as ProtoJSON allows it: `snake_case` for any name, `null` for what is unset, and unknown fields. */
export function proto<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const names = Object.keys(shape).map(
    (name) => [name, name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)] as const,
  );
  const known = (given: Record<string, unknown>): object =>
    Object.fromEntries(names.map(([name, snake]) => [name, given[name] ?? given[snake] ?? undefined]));
  return z.preprocess((given) => (isRecord(given) ? known(given) : given), z.object(shape));
}

/** Protobuf cannot tell an empty string from none. */
function optional<Output>(schema: z.ZodType<Output>): z.ZodType<Output | undefined> {
  return z.preprocess((value) => (value === "" ? undefined : value), schema.optional());
}

const line = (max: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(max)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must be printable text");
export const id = line(256);
export const int32 = count.refine((value) => value <= INT32_MAX, "is too large");
const headerValue = z
  .string()
  .max(8192)
  .regex(/^[\x20-\x7e]+$/, "must be printable ASCII");
const webUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).max(8192);
const struct = z.custom<Record<string, unknown>>(isRecord, "must be an object");

/** ProtoJSON takes both alphabets, with or without padding. */
const bytes = z
  .string()
  .refine((text) => !/[^\w+/-]/.test(unpadded(text)) && unpadded(text).length % 4 !== 1, "must be base64")
  .transform((text) => Buffer.from(text, "base64").toString("base64"));

const Part = proto({
  text: z.string().optional(),
  data: z.unknown().optional(),
  raw: bytes.optional(),
  url: webUrl.optional(),
  mediaType: optional(line(256)),
  filename: optional(line(1024)),
}).refine(
  ({ text, data, raw, url }) =>
    [text, data, raw, url].filter((content) => content !== undefined).length === 1,
  "must hold exactly one of text, raw, url and data",
);

/** Counted first, so that millions of parts are not each found wrong. */
export const partList = z.array(z.unknown()).min(1).max(MAX_PARTS);

const webhook = {
  id: optional(id),
  url: webUrl,
  token: optional(headerValue),
  authentication: proto({
    scheme: z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,64}$/, "must be an HTTP authentication scheme"),
    credentials: optional(headerValue),
  }).optional(),
};

const workKeys = {
  skill: optional(TaskSkill),
  sessionId: optional(id),
  sourceSessionId: optional(id),
  project: optional(line(4096)),
  ...CallerChoices.shape,
};

const isGiven = ([, value]: [string, unknown]): boolean => value !== null && value !== "";

const Work = z
  .unknown()
  .transform(refuseNearMisses(Object.keys(workKeys)))
  .transform((given) => (isRecord(given) ? Object.fromEntries(Object.entries(given).filter(isGiven)) : given))
  .pipe(z.object(workKeys));

export const Send = proto({
  message: proto({
    messageId: id,
    contextId: optional(id),
    taskId: optional(id),
    referenceTaskIds: z.array(z.unknown()).max(MAX_REFERENCES).pipe(z.array(id)).optional(),
    role: z.literal(["ROLE_USER", 1], "must be ROLE_USER"),
    parts: partList.pipe(z.array(Part)),
    metadata: Work.optional(),
  }),
  configuration: proto({
    historyLength: int32.optional(),
    returnImmediately: z.boolean().optional(),
    taskPushNotificationConfig: proto(webhook).optional(),
  }).optional(),
  metadata: Work.optional(),
});
export type Send = z.output<typeof Send>;

export const TaskName = proto({ id, historyLength: int32.optional(), metadata: struct.optional() });

const state = z.unknown().transform((given, context) => {
  const number = typeof given === "string" && /^\d+$/.test(given) ? Number(given) : given;
  if (number === 0 || number === "TASK_STATE_UNSPECIFIED") return undefined;
  const found = TaskState.options.find(
    (each) => wireStateOf(each) === number || WireState[wireStateOf(each)] === number,
  );
  if (!found) context.addIssue("must be a state such as TASK_STATE_WORKING");
  return found;
});

export const List = proto({
  contextId: optional(id),
  status: optional(state),
  statusTimestampAfter: optional(z.iso.datetime({ offset: true })),
  pageSize: int32.pipe(z.number().min(1).max(100)).default(50),
  pageToken: optional(id),
  historyLength: int32.optional(),
  includeArtifacts: flag.default(false),
});
export type List = z.output<typeof List>;

export const NewWebhook = proto({ ...webhook, taskId: id });
export const WebhookName = proto({ taskId: id, id });
export const WebhookList = proto({ taskId: id, pageSize: int32.optional(), pageToken: optional(id) });

function unpadded(base64: string): string {
  return base64.slice(0, base64.endsWith("==") ? -2 : base64.endsWith("=") ? -1 : undefined);
}

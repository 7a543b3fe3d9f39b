import { z } from "zod";
import { FailureRecord } from "./failures.ts";

export const TaskSkill = z.enum(["session", "team"]);
export type TaskSkill = z.infer<typeof TaskSkill>;

export const TaskState = z.enum([
  "submitted",
  "working",
  "input-required",
  "auth-required",
  "completed",
  "failed",
  "canceled",
  "rejected",
]);
export type TaskState = z.infer<typeof TaskState>;

export const terminalStates: readonly TaskState[] = ["completed", "failed", "canceled", "rejected"];

export function isTerminal(state: TaskState): boolean {
  return terminalStates.includes(state);
}

/** A piece of a message or an artifact. It holds exactly one of `text`, `data`, `raw` (base64) and `url`. */
export const TaskPart = z.object({
  text: z.string().optional(),
  data: z.unknown().optional(),
  raw: z.string().optional(),
  url: z.string().optional(),
  mediaType: z.string().optional(),
  filename: z.string().optional(),
});
export type TaskPart = z.infer<typeof TaskPart>;

/** What an A2A caller says to a session. */
export const TaskContent = z.object({
  kind: z.literal("task"),
  taskId: z.string(),
  /** The name of the caller's token. */
  caller: z.string(),
  parts: z.array(TaskPart),
  /** An earlier turn on the same message was cut short. */
  again: z.boolean().optional(),
});
export type TaskContent = z.infer<typeof TaskContent>;

/** A task as its owner sees it. */
export const TaskSummary = z.object({
  taskId: z.string(),
  contextId: z.string(),
  skill: TaskSkill,
  status: TaskState,
  /** Why it has that status, as the caller was told. */
  note: z.string().optional(),
  /** The value of the task's chart, such as `{"ready": "queued"}`. */
  state: z.union([z.string(), z.record(z.string(), z.string())]),
  /** The beginning of the first message. */
  request: z.string(),
  caller: z.string(),
  project: z.string(),
  /** For a team, the manager's session. */
  sessionID: z.string().optional(),
  runId: z.string().optional(),
  replayOf: z.string().optional(),
  failure: FailureRecord.optional(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type TaskSummary = z.infer<typeof TaskSummary>;

/** Files that a model takes as they are. */
export const attachableTypes = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

/** `Text/Plain; charset=utf-8` as `text/plain`. */
export function essenceOf(mediaType = ""): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

export function isAttachment({ raw, mediaType }: TaskPart): boolean {
  return raw !== undefined && attachableTypes.includes(essenceOf(mediaType));
}

/** The parts as one text. A link is only named, so that nothing fetches it on the caller's word. */
export function textOf(parts: readonly TaskPart[]): string {
  return parts.map(inWords).join("\n\n");
}

function inWords(part: TaskPart): string {
  const { text, data, raw, url, filename = "(unnamed)" } = part;
  if (text !== undefined) return text;
  if (url !== undefined) return `Link to the file ${filename}: ${url}`;
  if (raw === undefined) return `Data:\n${JSON.stringify(data)}`;
  if (isAttachment(part)) return `The file ${filename} is attached.`;
  const bytes = Uint8Array.from(atob(raw), (character) => character.charCodeAt(0));
  return `The file ${filename}:\n${new TextDecoder().decode(bytes)}`;
}

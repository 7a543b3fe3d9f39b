import { isUtf8 } from "node:buffer";
import { limits } from "../contract/limits.ts";
import {
  attachableTypes,
  essenceOf,
  isAttachment,
  type TaskPart,
  type TaskSkill,
} from "../contract/tasks.ts";
import { Refusal } from "./errors.ts";

export const textualTypes = ["text/plain", "text/markdown", "application/json"];

const TEXTUAL = /^text\/|^application\/([\w.-]+\+)?(json|xml|yaml|toml|javascript)$/;

/** Refuses a message that is too long, or that has a part which the skill cannot take. */
export function checkParts(parts: readonly TaskPart[], skill: TaskSkill): void {
  const size = parts.reduce((sum, part) => sum + sizeOf(part), 0);
  if (size > limits.textBytes)
    throw new Refusal(
      "INVALID_PARAMS",
      `The message is longer than ${limits.textBytes / 1024} KiB. Send less, or a link.`,
    );

  const index = parts.findIndex((part) => !isTaken(part, skill));
  if (index < 0) return;
  const taken = ["UTF-8 text", "JSON", ...(skill === "session" ? attachableTypes : [])].join(", ");
  const what = parts[index]?.mediaType ?? "binary data of no media type";
  throw new Refusal(
    "CONTENT_TYPE_NOT_SUPPORTED",
    `Part ${index + 1} (${what}) cannot be used. The ${skill} skill takes: ${taken}.`,
  );
}

function isTaken(part: TaskPart, skill: TaskSkill): boolean {
  const { raw, url, mediaType = "text/plain" } = part;
  const type = essenceOf(mediaType);
  if (isAttachment(part)) return skill === "session";
  if (url !== undefined && attachableTypes.includes(type)) return true;
  return TEXTUAL.test(type) && (raw === undefined || isUtf8(Buffer.from(raw, "base64")));
}

function sizeOf({ text, url, raw, data }: TaskPart): number {
  return raw === undefined
    ? Buffer.byteLength(text ?? url ?? JSON.stringify(data))
    : Buffer.byteLength(raw, "base64");
}

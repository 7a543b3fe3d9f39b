import { A2A_CONTENT_TYPE } from "@a2a-js/sdk";
import type { FastifyRequest } from "fastify";
import { limits } from "../contract/limits.ts";
import { essenceOf } from "../contract/tasks.ts";
import { Refusal, wrongContentType } from "./errors.ts";

/** The request's JSON, or undefined if it has no body. */
export function readBody({ body, headers }: FastifyRequest): unknown {
  if (!Buffer.isBuffer(body) || body.length === 0) return undefined;
  if (!["application/json", A2A_CONTENT_TYPE].includes(essenceOf(headers["content-type"])))
    throw wrongContentType();
  if (isTooDeep(body))
    throw new Refusal("INVALID_REQUEST", `The JSON is nested deeper than ${limits.jsonDepth} levels.`);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch {
    throw new Refusal("PARSE_ERROR", "The body is not valid JSON in UTF-8.");
  }
}

const [QUOTE, BACKSLASH, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\{}[]');

/** Measured on the bytes, so that nothing recursive ever sees such a value. */
function isTooDeep(json: Buffer): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < json.length && depth <= limits.jsonDepth; index += 1) {
    const byte = json[index];
    if (byte === QUOTE) inString = !inString;
    else if (inString) index += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth += 1;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth -= 1;
  }
  return depth > limits.jsonDepth;
}

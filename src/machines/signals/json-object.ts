import { jsonrepair } from "jsonrepair";
import { limits } from "../../contract/limits.ts";
import { isRecord } from "../../contract/records.ts";
import { markerOf } from "./marker.ts";

export interface Extent {
  end: number;
  closed: boolean;
  depth: number;
}

export type ParsedObject = { value: object } | { issue: string };

/** jsonrepair takes quadratic time on some inputs, so longer text has to be valid as it stands. */
const repairableLength = 32 * 1024;

const opening = /\{\s*(?:["'“‘}]|\/[/*]|\w+\s*:|$)/y;
const afterString = /[ \t]*(?:[,:}\]\n]|\/[/*]|$)/y;
const closingQuotes: Record<string, string> = { '"': '"', "'": "'", "“": '”"', "‘": "’'" };

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** Tells `{"a": …` and `{a: …` from braces in prose. */
export function opensObject(text: string, at: number): boolean {
  return matchesAt(opening, text, at);
}

export function endOfLine(text: string, from: number): number {
  const end = text.indexOf("\n", from);
  return end < 0 ? text.length : end;
}

/** A quote that no delimiter follows is an apostrophe, or one that the model forgot to escape. */
function endOfString(text: string, from: number, quotes: string): number {
  for (let at = from; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (quotes.includes(text.charAt(at)) && matchesAt(afterString, text, at + 1)) return at;
  }
  return text.length;
}

/** Where the object at `start` ends. One left open ends at the next marker outside its strings. */
export function extentOfObject(text: string, start: number): Extent {
  let open = 0;
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    const quotes = closingQuotes[char];
    const afterWord = /[\w:]/.test(text.charAt(at - 1));
    if (quotes && (!afterWord || text[at - 1] === ":")) at = endOfString(text, at + 1, quotes);
    else if (text.startsWith("//", at) && !afterWord) at = endOfLine(text, at) - 1;
    else if (char === "{" || char === "[") depth = Math.max(depth, ++open);
    else if ((char === "}" || char === "]") && --open === 0) return { end: at + 1, closed: true, depth };
    else if (char === "\n" && markerOf(text.slice(at + 1, endOfLine(text, at + 1)))) {
      return { end: at, closed: false, depth };
    }
  }
  return { end: text.length, closed: false, depth };
}

function parse(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    if (source.length > repairableLength) throw error;
    return JSON.parse(jsonrepair(source));
  }
}

/** Fixes slips of syntax, but never supplies an end: what was cut off may have changed the meaning. */
export function parseObject(source: string, { closed, depth }: Extent): ParsedObject {
  if (depth > limits.jsonDepth) return { issue: `is nested more than ${limits.jsonDepth} deep` };
  if (!closed) return { issue: "is cut off: a quote, bracket or brace is never closed" };
  try {
    const value = parse(source);
    if (isRecord(value)) return { value };
    return { issue: "is not one object" };
  } catch {
    // The parser's own message differs between runtimes, and a replay must give the same reason.
    return { issue: "is not valid: check its quotes, commas and escapes" };
  }
}

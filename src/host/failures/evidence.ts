export interface ProviderError {
  message?: string | undefined;
  statusCode?: number | undefined;
  responseBody?: string | undefined;
  headers?: Record<string, string> | Headers | undefined;
  providerID?: string | undefined;
}

/** A provider's error, flattened. All of it is raw, so none of it may leave the host. */
export interface Evidence {
  /** The message and the body's messages, outermost first, without the JSON around them. */
  messages: string[];
  /** The body's plain values, innermost first, under lower-case names without `_` or `-`. */
  fields: [name: string, value: string][];
  headers: Map<string, string>;
  status: number | undefined;
  provider: string;
}

/** Errors say what they have to say early. A body may go on to echo the whole request. */
const maxTextLength = 16 * 1024;
const maxDepth = 10;
const maxValues = 500;
const messageField = /^(?:message|msg|statusmsg|error|errors|detail|errordescription|errormessage|raw)$/;
const statusInText = /(?:^|\b(?:status(?: ?code)?|http|error(?: code)?)[ :=(]{1,3})([45]\d\d)\b(?![.,]\d)/i;
const looseField = /["'](\w{1,40})["'] ?: ?(?:"([^"]{1,1000})"|'([^']{1,1000})'|([\d.]{1,20}))/g;

export function recordOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

function isScalar(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

function headerEntries(headers: unknown): [string, string][] {
  const entries: [unknown, unknown][] =
    headers instanceof Headers || headers instanceof Map ? [...headers] : Object.entries(recordOf(headers));
  return entries.flatMap(([name, values]) => {
    const [value] = [values].flat();
    return typeof name === "string" && isScalar(value) ? [[name.toLowerCase(), String(value).trim()]] : [];
  });
}

/** Gateways put the upstream's JSON into a string of their own, often after a few words. */
function splitJson(text: string): { words: string; json?: unknown } {
  const start = text.indexOf("{");
  if (start < 0) return { words: text };
  const source = text.slice(start, text.lastIndexOf("}") + 1);
  try {
    return { words: text.slice(0, start).replace(/(?:\[|data:)\s?$/, ""), json: JSON.parse(source) };
  } catch {
    // A body that was cut short, or that Python printed, still shows its fields.
    const pairs = [...text.slice(start, start + maxTextLength).matchAll(looseField)];
    return { words: text, json: pairs.map(([, name = "", ...values]) => ({ [name]: values.join("") })) };
  }
}

/** Drops the last word too, since half a key is no longer recognised as one. */
function bounded(text: string): string {
  if (text.length <= maxTextLength) return text;
  return text.slice(0, Math.max(0, text.lastIndexOf(" ", maxTextLength)));
}

export function gatherEvidence(error: unknown): Evidence {
  const { message, statusCode, responseBody, headers, providerID } = recordOf(error);
  const messages = new Set<string>();
  const fields: Evidence["fields"] = [];
  const headerMap = new Map(headerEntries(headers));
  let budget = maxValues;

  function visit(name: string, value: unknown, depth: number): void {
    if (depth > maxDepth || budget-- <= 0) return;
    if (Array.isArray(value)) {
      for (const item of value) visit(name, item, depth + 1);
    } else if (name === "headers") {
      for (const [header, text] of headerEntries(value)) headerMap.set(header, text);
    } else if (isScalar(value)) {
      fields.unshift([name, bounded(String(value))]);
      if (typeof value !== "string" || !messageField.test(name)) return;
      const { words, json } = splitJson(value);
      if (words.trim()) messages.add(bounded(words).trim());
      visit("", json, depth + 1);
    } else {
      for (const [key, field] of Object.entries(recordOf(value))) {
        visit(key.toLowerCase().replace(/[_-]/g, ""), field, depth + 1);
      }
    }
  }
  visit("message", message, 0);
  visit("message", responseBody, 0);

  const statuses = [
    statusCode,
    ...fields
      .filter(([name]) => /^(?:code|status|statuscode|httpcode)$/.test(name))
      .map(([, value]) => value),
    ...[...messages].map((text) => statusInText.exec(text)?.[1]),
  ];
  return {
    messages: [...messages],
    fields,
    headers: headerMap,
    status: statuses
      .filter(isScalar)
      .map(Number)
      .find((status) => status >= 400 && status < 600),
    provider: typeof providerID === "string" ? providerID.toLowerCase() : "",
  };
}

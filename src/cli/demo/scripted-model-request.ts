import { z } from "zod";

const content = z
  .union([z.string(), z.array(z.object({ text: z.string().optional() }))])
  .nullish()
  .transform((value) =>
    Array.isArray(value) ? value.flatMap(({ text }) => text ?? []).join("\n") : (value ?? ""),
  );

const chatCompletion = z.object({
  model: z.string(),
  messages: z.array(z.object({ role: z.string(), content })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

export interface ModelRequest {
  readonly sessionID: string;
  /** The model's id, without its provider. */
  readonly model: string;
  readonly purpose: "turn" | "title" | "compaction";
  readonly system: string;
  /** The conversation without its system prompt, as text. */
  readonly messages: readonly { readonly role: string; readonly content: string }[];
  /** The names of the tools on offer. */
  readonly tools: readonly string[];
  /** The text of the last user message. */
  readonly text: string;
  /** What tools have returned since that message, oldest first. */
  readonly toolResults: readonly string[];
  /** How many requests were answered since that message: 0 at first, and the same again on a retry. */
  readonly step: number;
  readonly bytes: number;
  /** The body as it was sent. */
  readonly raw: string;
}

export function parseModelRequest(sessionID: string, raw: string): ModelRequest {
  const body = chatCompletion.parse(JSON.parse(raw));
  const messages = body.messages.filter(({ role }) => role !== "system");
  const system = contentsOf("system", body.messages).join("\n");
  const lastUser = messages.findLastIndex(({ role }) => role === "user");
  const since = messages.slice(lastUser + 1);
  const text = messages[lastUser]?.content ?? "";
  return {
    sessionID,
    model: body.model,
    purpose: purposeOf(system, text),
    system,
    messages,
    tools: body.tools.map((tool) => tool.function.name),
    text,
    toolResults: contentsOf("tool", since),
    step: contentsOf("assistant", since).length,
    bytes: Buffer.byteLength(raw),
    raw,
  };
}

function contentsOf(role: string, messages: ModelRequest["messages"]): string[] {
  return messages.filter((message) => message.role === role).map((message) => message.content);
}

const titlePrompt = /^(You are a title generator|You name conversations)/;
const compactionPrompt = /^You are a context summarization agent/;
/** OpenCode 2 keeps the session's system prompt, and asks for the summary in a last message. */
const compactionMessage =
  /^(You MUST summarize the conversation|Update the existing checkpoint|The previous response did not fill in the required summary)/;

/** Only the wording tells OpenCode's housekeeping from a turn. */
function purposeOf(system: string, text: string): ModelRequest["purpose"] {
  if (titlePrompt.test(system)) return "title";
  return compactionPrompt.test(system) || compactionMessage.test(text) ? "compaction" : "turn";
}

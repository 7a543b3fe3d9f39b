import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";

export interface ToolCall {
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
}

export interface Usage {
  readonly input: number;
  readonly output: number;
}

export interface Answer {
  readonly kind: "answer";
  /** A list is streamed one chunk an item. */
  readonly text?: string | readonly string[];
  readonly calls?: readonly ToolCall[];
  readonly usage?: Usage;
  /** The finish reason to send, in place of the one that fits the answer. */
  readonly finish?: string;
  /** How the stream ends, if not properly: with no finish reason, torn off, or never. */
  readonly ending?: "unfinished" | "cut" | "hang";
}

export interface HttpError {
  readonly kind: "error";
  readonly status: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: object;
}

export type Reply = Answer | HttpError;

type AnswerOptions = Omit<Answer, "kind">;

/** The same for every answer, so that a run's cost follows from its number of requests. */
const defaultUsage: Usage = { input: 1_000, output: 100 };

export function say(text: string | readonly string[], options: AnswerOptions = {}): Answer {
  return { kind: "answer", text, ...options };
}

export function call(tool: string, args: ToolCall["args"] = {}, options: AnswerOptions = {}): Answer {
  return { kind: "answer", calls: [{ tool, args }], ...options };
}

export function httpError(status: number, options: Pick<HttpError, "headers" | "body"> = {}): HttpError {
  return { kind: "error", status, ...options };
}

export function sendReply(response: ServerResponse, reply: Reply): void {
  if (reply.kind === "answer") {
    streamAnswer(response, reply);
    return;
  }
  const { status, headers, body = { error: { message: `Scripted failure with status ${status}` } } } = reply;
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}

function streamAnswer(response: ServerResponse, answer: Answer): void {
  const { text = [], calls = [], usage = defaultUsage, finish, ending } = answer;
  const send = (choice: object, rest: object = {}): void => {
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], ...rest })}\n\n`);
  };

  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ delta: { role: "assistant" } });
  for (const content of [text].flat()) send({ delta: { content } });
  for (const [index, { tool, args }] of calls.entries()) {
    const called = { name: tool, arguments: JSON.stringify(args) };
    send({
      delta: { tool_calls: [{ index, id: `call_${randomUUID()}`, type: "function", function: called }] },
    });
  }

  if (ending === "hang") return;
  if (ending === "cut") {
    response.write("\n", () => response.destroy());
    return;
  }
  if (ending !== "unfinished") {
    send(
      { delta: {}, finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop") },
      { usage: { prompt_tokens: usage.input, completion_tokens: usage.output } },
    );
  }
  response.end("data: [DONE]\n\n");
}

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { messageOf } from "../../contract/errors.ts";
import { httpError, type Reply, say, sendReply } from "./scripted-model-reply.ts";
import { type ModelRequest, parseModelRequest } from "./scripted-model-request.ts";

/** Plays the model. It may take as long as it likes, and may throw. */
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ScriptedModelOptions {
  /** Answers in place of a fixed title. */
  readonly title?: Script;
  /** Answers in place of a fixed summary. */
  readonly compaction?: Script;
  /** Fires when a script throws. The request then fails with a status that OpenCode does not retry. */
  readonly onError?: (error: unknown) => void;
}

export interface ScriptedModel {
  /** The base URL for an OpenAI-compatible provider. */
  readonly url: string;
  /** Every request so far, in order of arrival, answered or not. */
  readonly requests: readonly ModelRequest[];
  stop(): Promise<void>;
}

export const fixedTitle = say("Scripted session");
/** OpenCode 2 asks again unless a summary has one of its headings. */
export const fixedSummary = say("## Objective\nThe conversation so far was summarised by a script.");

/** Serves OpenAI's streaming chat completions on loopback, with a function in place of a model. */
export async function startScriptedModel(
  turn: Script,
  options: ScriptedModelOptions = {},
): Promise<ScriptedModel> {
  const { title = (): Reply => fixedTitle, compaction = (): Reply => fixedSummary, onError } = options;
  const scripts = { turn, title, compaction };
  const requests: ModelRequest[] = [];

  async function replyTo(incoming: IncomingMessage): Promise<Reply> {
    if (incoming.method !== "POST" || incoming.url !== "/v1/chat/completions") return httpError(404);
    const sessionID = String(incoming.headers["x-opencode-session-id"] ?? "");
    const request = parseModelRequest(sessionID, await text(incoming));
    requests.push(request);
    try {
      return await scripts[request.purpose](request);
    } catch (error) {
      onError?.(error);
      // The error's own words stay out: OpenCode retries or compacts on certain phrases.
      return httpError(400, { body: { error: { message: "The model's script threw." } } });
    }
  }

  const server = createServer(async (incoming, response) => {
    const unreadable = (error: unknown): Reply =>
      httpError(400, { body: { error: { message: messageOf(error) } } });
    sendReply(response, await replyTo(incoming).catch(unreadable));
  });
  // Closing an idle connection just as OpenCode reuses it would show as a retry that nobody scripted.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    async stop(): Promise<void> {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

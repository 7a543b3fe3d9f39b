import { request as httpRequest, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import { messageOf, RelayError } from "../../contract/errors.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface RequestOptions {
  /** The project that the request is about. Defaults to the directory in which OpenCode was started. */
  readonly directory?: string;
  readonly query?: Readonly<Record<string, string | number | boolean>>;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
}

export interface OpenCodeEvent {
  readonly type: string;
  readonly properties: Readonly<Record<string, unknown>>;
  /** Absent for events of the server as a whole, and for some of a session on OpenCode 2. */
  readonly directory?: string;
}

export interface OpenCodeClient {
  /** Resolves with the reply's JSON, unchecked, or `undefined` when empty. Any failure is `OPENCODE_FAILED`. */
  request<Result = unknown>(method: Method, path: string, options?: RequestOptions): Promise<Result>;
  /**
   * Follows the events of every directory until OpenCode exits. Resolves, with a function that ends the
   * subscription, once no later event can be missed. The listener must not throw.
   */
  events(listener: (event: OpenCodeEvent) => void): Promise<() => void>;
}

/** What differs between the HTTP interfaces of OpenCode's versions, apart from their routes. */
export interface Dialect {
  /** The query parameter that names a request's directory. */
  readonly directoryParameter: string;
  readonly eventsPath: string;
  /** Turns what the event stream sent into an event, or into nothing if it is to be skipped. */
  readEvent(sent: unknown): OpenCodeEvent | undefined;
}

interface Server {
  readonly dialect: Dialect;
  readonly url: string;
  readonly username: string;
  readonly password: string;
}

const QUOTED_REPLY_LENGTH = 500;

export function openCodeClient(server: Server): OpenCodeClient {
  return {
    async request<Result>(method: Method, path: string, options: RequestOptions = {}): Promise<Result> {
      const response = await send(server, method, path, options);
      try {
        const body = await text(response);
        return (body ? JSON.parse(body) : undefined) as Result;
      } catch (cause) {
        throw failure(`OpenCode's reply to ${method} ${path} could not be read: ${messageOf(cause)}`, cause);
      }
    },
    events: async (listener) =>
      follow(await send(server, "GET", server.dialect.eventsPath, {}), server.dialect, listener),
  };
}

async function send(
  server: Server,
  method: Method,
  path: string,
  { directory, query, body, signal }: RequestOptions,
): Promise<IncomingMessage> {
  const url = new URL(path, server.url);
  for (const [name, value] of Object.entries({ ...query, [server.dialect.directoryParameter]: directory })) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const auth = `${server.username}:${server.password}`;
    const headers = body === undefined ? {} : { "content-type": "application/json" };
    // Unlike `fetch` and the global agent, an agent of its own never goes through HTTP_PROXY.
    httpRequest(url, { method, auth, headers, signal, agent: false }, resolve)
      .on("error", (cause) =>
        reject(failure(`OpenCode did not answer ${method} ${path}: ${cause.message}`, cause)),
      )
      .end(body === undefined ? undefined : JSON.stringify(body));
  });
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) return response;
  const reason = (await text(response).catch(messageOf)).slice(0, QUOTED_REPLY_LENGTH);
  throw failure(`OpenCode refused ${method} ${path} with status ${status}: ${reason}`);
}

function follow(
  stream: IncomingMessage,
  dialect: Dialect,
  listener: (event: OpenCodeEvent) => void,
): Promise<() => void> {
  return new Promise((resolve, reject) => {
    const parser = createParser({
      onEvent({ data }): void {
        const event = dialect.readEvent(JSON.parse(data));
        if (event?.type === "server.connected") resolve(() => stream.destroy());
        else if (event) listener(event);
      },
    });
    const ended = (cause?: unknown): void =>
      reject(failure("OpenCode closed its event stream at once.", cause));
    stream.setEncoding("utf8").on("data", parser.feed).on("error", ended).on("close", ended);
  });
}

function failure(message: string, cause?: unknown): RelayError {
  return new RelayError("OPENCODE_FAILED", message, { cause });
}

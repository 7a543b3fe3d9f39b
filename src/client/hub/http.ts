import { Agent, type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import { errorCodes, RelayError } from "../../contract/errors.ts";
import type { HubAddress } from "./address.ts";

// Not `fetch`, and not the global agent: under Bun both send even loopback traffic through HTTP_PROXY.
const agent = new Agent({ keepAlive: true });

interface Options {
  body?: unknown;
  accept?: string;
  signal?: AbortSignal;
}

async function open(
  hub: HubAddress,
  path: string,
  { body, accept, signal }: Options,
): Promise<IncomingMessage> {
  const headers = {
    authorization: `Bearer ${hub.token}`,
    accept: accept ?? "application/json",
    ...(body !== undefined && { "content-type": "application/json" }),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(
      new URL(path, hub.url),
      { method: body === undefined ? "GET" : "POST", headers, agent, signal },
      resolve,
    )
      .on("error", reject)
      .end(JSON.stringify(body));
  });
  response.setEncoding("utf8");
  if (response.statusCode === 200) return response;
  const { error } = (await json(response)) as { error: { code: string; message: string } };
  // A newer hub may have codes that this version does not know.
  throw new RelayError(errorCodes.find((code) => code === error.code) ?? "INTERNAL", error.message);
}

/** Rejects with a `RelayError` when the hub refuses, and with any other error when it does not answer. */
export async function requestJson(hub: HubAddress, path: string, options: Options = {}): Promise<unknown> {
  return json(await open(hub, path, options));
}

/** Reads server-sent events until either side ends the stream. */
export async function readEvents(
  hub: HubAddress,
  path: string,
  signal: AbortSignal,
  onEvent: (event: string, data: unknown) => void,
): Promise<void> {
  const response = await open(hub, path, { accept: "text/event-stream", signal });
  const parser = createParser({
    onEvent: ({ event, data }) => onEvent(event ?? "message", JSON.parse(data)),
  });
  for await (const chunk of response) parser.feed(chunk);
}

import { Readable } from "node:stream";
import type { SSEMessage } from "@fastify/sse";
import type { FastifyReply } from "fastify";

/** A reader that falls this far behind is cut off. It catches up from the store when it connects again. */
const MAX_BACKLOG = 10_000;

export interface EventStream {
  send(message: SSEMessage): void;
  /** Resolves when either side has ended it. */
  readonly closed: Promise<void>;
}

/** Answers with server-sent events. `send(asyncGenerator)` would leak if the client left under back-pressure. */
export function openEventStream(reply: FastifyReply): EventStream {
  const messages = new Readable({ objectMode: true, read() {} });
  const closed = new Promise<void>((resolve) => reply.sse.onClose(resolve));
  reply.sse.onClose(() => messages.push(null));
  reply.sse.keepAlive();
  reply.sse.send(messages).catch(() => reply.raw.destroy());
  return {
    send(message) {
      if (messages.readableLength > MAX_BACKLOG) reply.raw.destroy();
      else if (reply.sse.isConnected) messages.push(message);
    },
    closed,
  };
}

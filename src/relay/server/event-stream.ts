import type { SSEMessage } from "@fastify/sse";
import type { FastifyReply } from "fastify";
import pLimit from "p-limit";

/** A reader that falls this far behind is cut off. It catches up from the store when it connects again. */
const MAX_BACKLOG = 10_000;

export interface EventStream {
  send(message: SSEMessage): void;
  /** Resolves when either side has ended it. */
  readonly closed: Promise<void>;
}

/**
 * Answers with server-sent events, one message at a time. Given a generator, the SSE plugin leaks when the client
 * leaves under back-pressure; given a stream, it logs each hang-up as an error.
 */
export function openEventStream({ sse, raw }: FastifyReply, maxBacklog = MAX_BACKLOG): EventStream {
  const inOrder = pLimit(1);
  sse.keepAlive();
  return {
    send(message) {
      if (inOrder.pendingCount >= maxBacklog) raw.destroy();
      if (sse.isConnected) inOrder(() => sse.send(message)).catch(() => raw.destroy());
    },
    closed: new Promise((resolve) => sse.onClose(resolve)),
  };
}

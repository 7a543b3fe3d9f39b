import { setTimeout as delay } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import { workStream } from "../../contract/dashboard.ts";
import type { Growth } from "../../contract/journal.ts";
import type { Engine } from "../engine/engine.ts";
import type { LiveWork } from "../hosts/live-work.ts";
import type { Membership } from "../remote/membership.ts";
import type { EventStream } from "./event-stream.ts";
import { openEventStream } from "./event-stream.ts";

const BETWEEN_EVENTS_MS = 100;
/** A reader that falls this many events behind is cut off. It reads everything anew when it connects again. */
const MAX_BACKLOG = 20;

/**
 * Returns the handler of a stream that tells which journals have grown. A commit is sent at once, and those that
 * follow it closely are sent together.
 */
export function changeFeed(
  engine: Pick<Engine, "onCommit">,
  liveWork?: Pick<LiveWork, "onChange">,
  cluster?: Pick<Membership, "onChange">,
): (request: unknown, reply: FastifyReply) => Promise<void> {
  const readers = new Set<EventStream>();
  const unsent = new Map<string, number>();
  let isSending = false;

  function publish(positions: readonly { stream: string; seq: number }[]): void {
    if (readers.size === 0) return;
    for (const { stream, seq } of positions) unsent.set(stream, seq);
    if (!isSending) void send();
  }

  async function send(): Promise<void> {
    isSending = true;
    while (unsent.size > 0) {
      const data: Growth = Object.fromEntries(unsent);
      unsent.clear();
      for (const reader of readers) reader.send({ event: "change", data });
      await delay(BETWEEN_EVENTS_MS, undefined, { ref: false });
    }
    isSending = false;
  }

  engine.onCommit(({ entries }) => publish(entries));
  // Tool calls are in no journal, so their stream has no positions.
  liveWork?.onChange((runId) => publish([{ stream: workStream(runId), seq: 1 }]));
  // The cluster's streams have no journal here, so the time stands for their position.
  cluster?.onChange((stream) => publish([{ stream, seq: Date.now() }]));

  return async (_, reply) => {
    if (!reply.sse.isConnected) return;
    const reader = openEventStream(reply, MAX_BACKLOG);
    reader.send({ event: "ready", data: {} });
    readers.add(reader);
    await reader.closed;
    readers.delete(reader);
  };
}

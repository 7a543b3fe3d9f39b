import { setTimeout as delay } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import { workStream } from "../../contract/dashboard.ts";
import type { Growth } from "../../contract/journal.ts";
import type { Engine } from "../engine/engine.ts";
import type { LiveWork } from "../hosts/live-work.ts";
import type { Membership } from "../remote/membership.ts";

const BETWEEN_EVENTS_MS = 100;
/** A reader that falls this far behind is cut off. It reads everything anew when it connects again. */
const MAX_BACKLOG_BYTES = 1024 * 1024;

/**
 * Returns the handler of a stream that tells which journals have grown. A commit is told at once and those that
 * follow it closely are told together, in one buffer that all readers share.
 */
export function changeFeed(
  engine: Pick<Engine, "onCommit">,
  liveWork?: Pick<LiveWork, "onChange">,
  cluster?: Pick<Membership, "onChange">,
): (request: unknown, reply: FastifyReply) => Promise<void> {
  const readers = new Set<FastifyReply["raw"]>();
  const untold = new Map<string, number>();
  let isTelling = false;

  async function tell(): Promise<void> {
    isTelling = true;
    while (untold.size > 0) {
      const growth: Growth = Object.fromEntries(untold);
      untold.clear();
      const event = Buffer.from(`event: change\ndata: ${JSON.stringify(growth)}\n\n`);
      for (const reader of readers) {
        if (reader.writableLength > MAX_BACKLOG_BYTES) reader.destroy();
        else reader.write(event);
      }
      await delay(BETWEEN_EVENTS_MS, undefined, { ref: false });
    }
    isTelling = false;
  }

  engine.onCommit(({ entries }) => {
    if (readers.size === 0) return;
    for (const { stream, seq } of entries) untold.set(stream, seq);
    if (!isTelling) void tell();
  });

  // Tool calls are in no journal, so their stream has no positions.
  liveWork?.onChange((runId) => {
    if (readers.size === 0) return;
    untold.set(workStream(runId), 1);
    if (!isTelling) void tell();
  });

  // The cluster's streams have no journal here, so the time stands for their position.
  cluster?.onChange((stream) => {
    untold.set(stream, Date.now());
    if (!isTelling) void tell();
  });

  return async (_, { sse, raw }) => {
    const closed = new Promise<void>((resolve) => sse.onClose(resolve));
    if (!sse.isConnected) return;
    sse.keepAlive();
    sse.sendHeaders();
    raw.write("event: ready\ndata: {}\n\n");
    readers.add(raw);
    await closed;
    readers.delete(raw);
  };
}

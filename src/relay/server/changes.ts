import { setTimeout as delay } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import type { Growth } from "../../contract/journal.ts";
import type { Engine } from "../engine/engine.ts";
import { openEventStream } from "./event-stream.ts";

const BETWEEN_EVENTS_MS = 100;

/**
 * Tells which streams have grown. The first commit is told at once and those that follow it closely are told
 * together, so a busy hub or a slow reader costs one position for each stream and no queue.
 */
export async function streamChanges(engine: Pick<Engine, "onCommit">, reply: FastifyReply): Promise<void> {
  const events = openEventStream(reply);
  const untold = new Map<string, number>();
  let isTelling = false;

  async function tell(): Promise<void> {
    isTelling = true;
    while (untold.size > 0) {
      const data: Growth = Object.fromEntries(untold);
      untold.clear();
      await events.send({ event: "change", data });
      await delay(BETWEEN_EVENTS_MS, undefined, { ref: false });
    }
    isTelling = false;
  }

  const stopListening = engine.onCommit(({ entries }) => {
    for (const { stream, seq } of entries) untold.set(stream, seq);
    if (!isTelling) void tell();
  });
  void events.send({ event: "ready", data: {} });
  await events.closed;
  stopListening();
}

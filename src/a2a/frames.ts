import type { FastifyReply } from "fastify";

/** One event of a stream. */
export interface Frame {
  /** The position in the task's journal. */
  id: number;
  data: object;
  isLast: boolean;
}

/** Takes the next frame only when the reader has taken the last, so nothing is buffered for a slow reader. */
export async function sendFrames(reply: FastifyReply, frames: AsyncIterable<Frame>): Promise<void> {
  // A write that waits for a reader who then leaves never settles by itself.
  let release = (): void => {};
  reply.sse.onClose(() => release());
  try {
    for await (const { id, data } of frames) {
      if (!reply.sse.isConnected) return;
      await new Promise<void>((resolve) => {
        release = resolve;
        reply.sse.send({ id: String(id), data }).then(resolve, () => resolve());
      });
    }
  } catch (err) {
    // The status has been sent, so only a broken stream can tell the reader to come again.
    reply.log.error({ err }, "An A2A stream failed");
    reply.raw.destroy();
  }
}

/** A frame that `change` turns into nothing is left out. */
export async function* mapFrames(
  frames: AsyncIterable<Frame>,
  change: (frame: Frame) => object | null,
): AsyncGenerator<Frame> {
  for await (const frame of frames) {
    const data = change(frame);
    if (data) yield { ...frame, data };
  }
}

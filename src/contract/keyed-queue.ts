import pLimit, { type LimitFunction } from "p-limit";

export type KeyedQueue = <Result>(key: string, work: () => Promise<Result>) => Promise<Result>;

/** Runs each work after all earlier work with the same key. Not reentrant. A key is forgotten when it is idle. */
export function createKeyedQueue(): KeyedQueue {
  const queues = new Map<string, LimitFunction>();
  return (key, work) => {
    const queue = queues.get(key) ?? pLimit(1);
    queues.set(key, queue);
    return queue(async () => {
      try {
        return await work();
      } finally {
        if (queue.pendingCount === 0) queues.delete(key);
      }
    });
  };
}

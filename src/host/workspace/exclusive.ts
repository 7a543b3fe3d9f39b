/** Module state, because OpenCode makes one plugin instance per directory and they share repositories. */
const queues = new Map<string, Promise<unknown>>();

/** Runs the work after all that was queued under the same key in this process. Not reentrant. */
export async function exclusively<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
  const result = (queues.get(key) ?? Promise.resolve()).then(work);
  const settled = result.catch(() => {});
  queues.set(key, settled);
  try {
    return await result;
  } finally {
    if (queues.get(key) === settled) queues.delete(key);
  }
}

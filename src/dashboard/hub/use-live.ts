import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";
import { onChange } from "./feed.ts";

const PAUSE_MS = 120;

export interface Live<Data> {
  /** The last answer, which stays while the next is loading or has failed. */
  data?: Data;
  error?: string;
}

interface LiveOptions<Data> {
  /** Without this, a hidden tab waits until it is shown again. */
  whileHidden?: boolean;
  /** True of an answer that will grow although no journal does. */
  isPartial?(data: Data): boolean | undefined;
}

/**
 * Loads again when `key` changes, or a stream that `follows` accepts has grown. One request is under way at a
 * time and all that comes meanwhile shares the next, so neither a busy run nor a dragged slider floods the hub.
 */
export function useLive<Data>(
  key: string,
  load: () => Promise<Data>,
  follows: (stream: string) => boolean = () => true,
  { whileHidden, isPartial }: LiveOptions<Data> = {},
): Live<Data> {
  const [live, setLive] = useState<Live<Data>>({});
  const latest = useRef({ load, follows });
  latest.current = { load, follows };
  const queue = useRef({ isDue: false, isBusy: false }).current;

  async function refresh(): Promise<void> {
    queue.isDue = true;
    if (queue.isBusy) return;
    queue.isBusy = true;
    while (queue.isDue) {
      queue.isDue = false;
      const started = performance.now();
      await latest.current.load().then(
        (data) => setLive({ data }),
        (error: unknown) => setLive(({ data }) => ({ data, error: messageOf(error) })),
      );
      // Resting for as long as the answer took leaves the hub at least half of its time.
      const rest = Math.max(PAUSE_MS, Math.min(performance.now() - started, 1000));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    queue.isBusy = false;
  }

  useEffect(() => {
    void refresh();
    return onChange((stream) => {
      if (document.hidden && !whileHidden) return;
      if (stream === undefined || latest.current.follows(stream)) void refresh();
    });
  }, [key]);

  useEffect(() => {
    if (live.data && isPartial?.(live.data)) void refresh();
  }, [live.data]);

  return live;
}

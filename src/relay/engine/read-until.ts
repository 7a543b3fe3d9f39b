import type { Clock } from "../../contract/clock.ts";
import type { Engine } from "./engine.ts";

/** Reads again whenever a stream grows, until the result is final or `patienceMs` have passed. Returns the last result. */
export async function readUntil<Result>(
  { engine, clock }: { engine: Engine; clock: Clock },
  { stream, patienceMs }: { stream: string; patienceMs: number },
  read: () => Promise<Result>,
  isFinal: (result: Result) => boolean,
): Promise<Result> {
  let isLate = false;
  let wake = (): void => {};
  const stopListening = engine.onCommit(({ entries }) => {
    if (entries.some((entry) => entry.stream === stream)) wake();
  });
  const cancel = clock.after(patienceMs, () => {
    isLate = true;
    wake();
  });
  try {
    for (;;) {
      // Made before the read, so that a commit during the read is not missed.
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const result = await read();
      if (isFinal(result) || isLate) return result;
      await changed;
    }
  } finally {
    stopListening();
    cancel();
  }
}

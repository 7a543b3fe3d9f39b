import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";

// Scripts throw inside the model's server, where no test would see it. Every wait looks here instead.
let test = new AbortController();

export function failTest(error: unknown) {
  test.abort(error);
}

/** Ends the waits of the test that is over, and returns how it was failed, if it was. */
export function endTest() {
  const { aborted, reason } = test.signal;
  test.abort(new Error("The test is over."));
  test = new AbortController();
  return aborted ? { error: reason } : undefined;
}

/** Awaits the work, unless a script throws first. */
export function unlessFailed<T>(work: Promise<T>): Promise<T> {
  const { signal } = test;
  return new Promise((resolve, reject) => {
    const fail = () => reject(signal.reason);
    if (signal.aborted) fail();
    signal.addEventListener("abort", fail);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", fail));
  });
}

/**
 * Tries until `attempt` neither throws nor returns `false`, `null` or `undefined`, and gives its result.
 * An attempt that calls `expect` need not return anything.
 */
export async function eventually<T>(
  attempt: () => T | Promise<T>,
  { timeout = Number(process.env.TEST_PATIENCE_MS ?? 60_000), what = String(attempt) } = {},
) {
  const { signal } = test;
  // Made here, so that its stack points at the caller.
  const expired = new Error(`Waited ${timeout / 1000} s in vain for: ${what}`);
  const deadline = Date.now() + timeout;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 200)) {
    signal.throwIfAborted();
    try {
      const assertions = expect.getState().assertionCalls;
      const result = await attempt();
      if (result === undefined && expect.getState().assertionCalls > assertions) return result;
      if (result !== false && result !== null && result !== undefined) return result;
      expired.cause = undefined;
    } catch (error) {
      expired.cause = error;
    }
    if (Date.now() > deadline) throw expired;
    await delay(pause);
  }
}

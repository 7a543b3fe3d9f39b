import { expect, test } from "vitest";
import { Slots } from "../../../src/cluster/worker/slots.ts";

test("a released slot goes to a run that waits for it, and not to one that gave up or a new one", async () => {
  const slots = new Slots(1, () => {});
  const [gaveUp, waiting] = [1, 2].map(() => {
    const slot = slots.tryTake();
    slot.release();
    return slot;
  });
  const working = slots.tryTake();
  const impatience = new AbortController();
  const [refused, granted] = [gaveUp.take(impatience.signal), waiting.take(new AbortController().signal)];
  impatience.abort(new Error("Canceled"));
  await expect(refused).rejects.toThrow("Canceled");

  working.release();
  working.release();
  expect(slots.tryTake()).toBeUndefined();
  await granted;

  expect([gaveUp.isTaken, waiting.isTaken, slots.free]).toEqual([false, true, 0]);
  waiting.release();
  expect(slots.free).toBe(1);
});

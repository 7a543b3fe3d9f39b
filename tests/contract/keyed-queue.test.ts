import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it } from "vitest";
import { createKeyedQueue } from "../../src/contract/keyed-queue.ts";

it("runs the work of one key in order, also after a failure, and other keys beside it", async () => {
  const enqueue = createKeyedQueue();
  const log: string[] = [];
  const work = (name: string) => async () => {
    log.push(`${name} starts`);
    await nextTurn();
    log.push(`${name} ends`);
    if (name === "a1") throw new Error("It failed.");
    return name;
  };

  const [first, ...others] = [enqueue("a", work("a1")), enqueue("a", work("a2")), enqueue("b", work("b"))];
  await expect(first).rejects.toThrow("It failed.");

  expect(await Promise.all([...others, enqueue("a", work("a3"))])).toEqual(["a2", "b", "a3"]);
  expect(log.slice(0, 2)).toEqual(["a1 starts", "b starts"]);
  expect(log.filter((line) => line.startsWith("a")).join(", ")).toBe(
    "a1 starts, a1 ends, a2 starts, a2 ends, a3 starts, a3 ends",
  );
});

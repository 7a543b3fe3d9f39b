import { expect, test, vi } from "vitest";
import { BOILING_MS, kitchen } from "./kitchen.ts";

/** Moves the clock, and waits until no timer is overdue. */
async function pass(box, ms) {
  box.clock.advance(ms);
  await vi.waitUntil(
    async () => {
      box.clock.advance(0);
      return (await box.db.timer.count({ where: { dueAt: { lte: box.clock.now() } } })) === 0;
    },
    { interval: 1, timeout: 10_000 },
  );
  await box.engine.idle();
}

const boiled = async (box, id) => (await box.snapshot(id)).context.boiled;

test("each timer fires once, when it is due", async () => {
  const box = await kitchen();
  await box.send("a", "heat");
  await pass(box, BOILING_MS - 1);
  await box.send("b", "heat");
  expect(await boiled(box, "a")).toBe(0);
  await pass(box, 1);
  expect([await boiled(box, "a"), await boiled(box, "b")]).toEqual([1, 0]);
  await pass(box, 10 * BOILING_MS);
  expect(await boiled(box, "b")).toBe(1);
  expect(await box.journal("a")).toHaveLength(3);
});

test("a timer survives a restart, and does not fire again after another", async () => {
  const box = await kitchen();
  await box.send("a", "heat");
  for (const _ of [1, 2]) {
    box.restart();
    await pass(box, BOILING_MS);
  }
  expect([await boiled(box, "a"), (await box.journal("a")).length]).toEqual([1, 3]);
});

test("a timer that is set anew just as it comes due waits for its new time", async () => {
  const box = await kitchen();
  await box.send("a", "heat");
  const racing = Promise.all([box.send("a", "unplug"), box.send("a", "heat")]);
  await Promise.all([pass(box, BOILING_MS), racing]);
  expect(await boiled(box, "a")).toBe(0);
  await pass(box, BOILING_MS);
  expect(await boiled(box, "a")).toBe(1);
});

test("the timer of a damaged actor holds up no other, and fires once the actor can be restored", async () => {
  const box = await kitchen();
  await Promise.all([box.send("a", "heat"), box.send("b", "heat")]);
  const { snapshot } = await box.db.actor.findUnique({ where: { id: "a" } });
  await box.db.actor.update({ where: { id: "a" }, data: { snapshot: "{" } });
  box.restart();
  await pass(box, BOILING_MS);
  expect([await boiled(box, "b"), box.errors]).toEqual([1, [expect.stringContaining("put off")]]);

  await box.db.actor.update({ where: { id: "a" }, data: { snapshot } });
  await pass(box, 60 * 60_000);
  expect(await boiled(box, "a")).toBe(1);
});

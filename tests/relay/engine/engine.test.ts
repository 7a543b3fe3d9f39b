import { expect, test } from "vitest";
import { RelayError } from "../../../src/contract/errors.ts";
import { transactOnce } from "../../../src/relay/engine/receipts.ts";
import { BOILING_MS, kitchen } from "./kitchen.ts";

test("the snapshot, the journal, the effect and the timer are committed together", async () => {
  const box = await kitchen();
  const commits = [];
  box.engine.onCommit((commit) => commits.push(commit));
  await box.send("a", "heat");

  const dueAt = box.clock.now() + BOILING_MS;
  expect(commits).toMatchObject([
    { entries: [{ seq: 2, state: "heating" }], effects: [{ key: "a#1" }], nextDue: dueAt },
  ]);
  box.restart();
  expect((await box.snapshot("a")).value).toBe("heating");
  expect((await box.rows()).slice(2)).toMatchObject([[{ key: "a#1" }], [{ actorId: "a", dueAt }]]);
});

test.each([
  ["the work throws after a flush", (tx) => tx.flush().then(() => Promise.reject(new Error("No.")))],
  [
    "an actor that was told something throws",
    (tx) => tx.send("a", { type: "pass", to: "b", event: { type: "crack" } }),
  ],
  ["a chart never comes to rest", (tx) => tx.send("b", { type: "spin" })],
  ["a reaction throws", (tx) => tx.note("a", "poison", {})],
  ["the final write fails", (tx) => tx.create("kettle", "b", { id: "b" })],
])("nothing is stored, remembered or announced when %s", async (_, goWrong) => {
  const box = await kitchen();
  const before = await box.rows();
  const heard = [];
  box.engine.onCommit((commit) => heard.push(commit));
  box.engine.react((_, { type }) => (type === "poison" ? Promise.reject(new Error("No.")) : undefined));

  const work = box.engine.transact(async (tx) => {
    tx.afterCommit(() => heard.push("callback"));
    await tx.send("a", { type: "heat" });
    await goWrong(tx);
  });
  await expect(work).rejects.toThrow();
  expect([await box.rows(), heard, (await box.snapshot("a")).value]).toEqual([before, [], "cold"]);
  await box.send("a", "heat");
  expect(await box.journal("a")).toEqual(["1 created kettle.created", "2 event heat"]);
});

test("work that arrives together shares one commit", async () => {
  const box = await kitchen();
  let commits = 0;
  box.engine.onCommit(() => commits++);
  await Promise.all([box.send("a", "heat"), box.send("b", "heat"), box.send("a", "unplug")]);
  expect(commits).toBe(1);
  expect((await box.rows()).slice(2)).toMatchObject([
    [{ halted: true }, { halted: false }],
    [{ actorId: "b" }],
  ]);
});

test("a commit waits for as long as each turn of the event loop brings more work", async () => {
  const box = await kitchen();
  let commits = 0;
  box.engine.onCommit(() => commits++);
  const nextTurn = () => new Promise(setImmediate);
  await Promise.all([
    nextTurn().then(() =>
      Promise.all([box.send("b", "heat"), nextTurn().then(() => box.send("a", "unplug"))]),
    ),
    box.send("a", "heat"),
  ]);
  expect(commits).toBe(1);
});

test.each([
  ["a refusal", () => Promise.reject(new RelayError("CONFLICT", "No."))],
  ["a write that fails only at the end", (tx) => tx.create("kettle", "b", { id: "b" })],
])("%s inside a group leaves its neighbours done once, in order", async (_, goWrong) => {
  const box = await kitchen();
  const results = await Promise.allSettled([
    box.send("a", "heat"),
    box.engine.transact(goWrong),
    box.send("a", "unplug"),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect((await box.journal("a")).slice(1)).toEqual(["2 event heat", "3 event unplug"]);
});

test("an event that changes nothing is journalled as ignored, and nothing reacts to it", async () => {
  const box = await kitchen();
  const reactions = [];
  box.engine.react((_, entry) => void reactions.push(entry));
  expect([await box.send("a", "unplug"), await box.send("nobody", "heat")]).toEqual([false, false]);
  expect([(await box.journal("a")).at(-1), reactions]).toEqual(["2 ignored unplug", []]);
});

test("a child is spawned once, and writes into its parent's journal", async () => {
  const box = await kitchen();
  await box.send("a", "spawn", { id: "child" });
  await box.send("a", "pass", { to: "child", event: { type: "heat" } });
  await box.send("a", "spawn", { id: "child" });
  expect((await box.snapshot("child")).value).toBe("heating");
  expect((await box.journal("a")).slice(2)).toEqual([
    "3 created kettle.created",
    "4 event pass",
    "5 event heat",
    "6 event spawn",
  ]);
});

test("a listener that throws undoes nothing and silences nobody", async () => {
  const box = await kitchen();
  let heard = 0;
  box.engine.onCommit(() => JSON.parse(""));
  box.engine.onCommit(() => heard++);
  expect([await box.send("a", "heat"), heard, box.errors.length]).toEqual([true, 1, 1]);
});

test("a call that comes again under its id gets the first answer, in the same group too", async () => {
  const box = await kitchen();
  const call = () =>
    transactOnce(box.engine, { as: "model", callId: "call" }, async (tx) => ({
      changed: await tx.send("a", { type: "heat" }),
    }));
  expect([...(await Promise.all([call(), call()])), await call()]).toEqual(Array(3).fill({ changed: true }));
  expect(await box.journal("a")).toHaveLength(2);
});

test("receipts that are a day old are deleted, at most once an hour", async () => {
  const box = await kitchen();
  async function callAt(callId, minutesLater) {
    await box.clock.advance(minutesLater * 60_000);
    await transactOnce(box.engine, { as: "model", callId }, async () => ({}));
    return (await box.db.receipt.findMany({ orderBy: { at: "asc" } })).map((each) => each.callId);
  }
  await callAt("first", 0);
  expect(await callAt("second", 24 * 60 - 1)).toEqual(["first", "second"]);
  expect(await callAt("third", 59)).toEqual(["first", "second", "third"]);
  expect(await callAt("fourth", 1)).toEqual(["second", "third", "fourth"]);
});

test.each([
  ["is not JSON", { snapshot: "{" }],
  ["names an unknown state", { snapshot: '{"status":"active","value":"melted","context":{},"children":{}}' }],
  ["is from a newer version", { format: 99 }],
])("an actor whose snapshot %s is quarantined unchanged, and the others go on", async (_, data) => {
  const box = await kitchen();
  const damaged = await box.db.actor.update({ where: { id: "b" }, data });
  box.restart();
  await expect(box.send("b", "heat")).rejects.toThrow(/b cannot be restored.*verify/);
  expect(await box.send("a", "pass", { to: "b", event: { type: "heat" } })).toBe(true);
  expect(await box.send("a", "spawn", { id: "b" })).toBe(true);
  expect(await box.db.actor.findUnique({ where: { id: "b" } })).toEqual(damaged);
});

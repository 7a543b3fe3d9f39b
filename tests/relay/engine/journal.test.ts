import { expect, test } from "vitest";
import { journalHandlers } from "../../../src/relay/engine/handlers.ts";
import { kitchen } from "./kitchen.ts";

async function withHistory() {
  const box = await kitchen();
  await box.send("a", "heat");
  await box.send("a", "heat");
  await box.send("a", "spawn", { id: "child" });
  await box.send("a", "unplug");
  return { ...box, ...journalHandlers(box.engine) };
}

test("a replay gives the actor and its children as they were at any position", async () => {
  const { journal_snapshot } = await withHistory();
  const at = (seq) => journal_snapshot({ id: "a", at: seq });
  expect(await at(2)).toMatchObject({ value: "heating", children: [] });
  expect(await at(5)).toMatchObject({ value: "heating", children: [{ id: "child", value: "cold" }] });
  expect(await at(6)).toEqual(await at(undefined));
  for (const seq of [0, 7]) await expect(at(seq)).rejects.toThrow("ends at 6");
});

test("events are read in pages, and a child's alone", async () => {
  const { journal_events } = await withHistory();
  const seqs = async (input) =>
    (await journal_events({ afterSeq: 0, limit: 9, ...input })).events.map(({ seq }) => seq);
  expect(await seqs({ id: "a", afterSeq: 2, limit: 2 })).toEqual([3, 4]);
  expect(await seqs({ id: "child" })).toEqual([5]);
  await expect(seqs({ id: "nobody" })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test.each([
  [
    "an edited snapshot",
    `UPDATE Actor SET snapshot = replace(snapshot, '"boiled":0', '"boiled":7') WHERE id = 'a'`,
    "another snapshot",
  ],
  ["a torn snapshot", "UPDATE Actor SET snapshot = '{' WHERE id = 'a'", "cannot be restored"],
  ["a lost event", "DELETE FROM JournalEntry WHERE type = 'unplug'", "another snapshot"],
  ["a torn event", "UPDATE JournalEntry SET data = '{' WHERE type = 'unplug'", "cannot be replayed"],
  ["a lost beginning", "DELETE FROM JournalEntry WHERE stream = 'a' AND seq = 1", "no beginning"],
])("verify finds %s", async (_, statement, reason) => {
  const { db, journal_verify } = await withHistory();
  expect(await journal_verify()).toEqual({ actors: 3, faults: [] });
  await db.$executeRawUnsafe(statement);
  expect((await journal_verify()).faults).toEqual([{ id: "a", reason: expect.stringContaining(reason) }]);
});

import { expect, test } from "vitest";
import { journalHandlers } from "../../../src/relay/history/handlers.ts";
import { kitchen } from "../engine/kitchen.ts";

async function withHistory() {
  const box = await kitchen();
  await box.send("a", "heat");
  await box.send("a", "heat");
  await box.send("a", "spawn", { id: "child" });
  await box.send("a", "unplug");
  return { ...box, ...journalHandlers(box.engine) };
}

test("time travel gives the actor and its children as they were at any position", async () => {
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
  ["a lost last event", "DELETE FROM JournalEntry WHERE type = 'unplug'", "another snapshot"],
  ["a lost event that later ones need", "DELETE FROM JournalEntry WHERE seq = 2", "damaged at entry 4"],
  [
    "a lost event that changed nothing",
    "DELETE FROM JournalEntry WHERE kind = 'ignored'",
    "lacks 1 of its 6",
  ],
  [
    "an edited event",
    `UPDATE JournalEntry SET data = '{"id":"x"}' WHERE type = 'spawn'`,
    "damaged at entry 4",
  ],
  ["an edited patch", "UPDATE JournalEntry SET patch = '[]' WHERE seq = 2", "damaged at entry 2"],
  ["a lost patch", "UPDATE JournalEntry SET patch = NULL, snapshotFormat = NULL WHERE seq = 2", "at entry 2"],
  ["a lost beginning", "DELETE FROM JournalEntry WHERE stream = 'a' AND seq = 1", "no beginning"],
])("verify finds %s", async (_, statement, reason) => {
  const { db, journal_verify } = await withHistory();
  expect(await journal_verify()).toEqual({ actors: 3, faults: [] });
  await db.$executeRawUnsafe(statement);
  expect((await journal_verify()).faults).toEqual([{ id: "a", reason: expect.stringContaining(reason) }]);
});

test("verify finds a snapshot that was edited, after its actor has gone on from there", async () => {
  const box = await kitchen();
  await box.db
    .$executeRaw`UPDATE Actor SET snapshot = replace(snapshot, '"boiled":0', '"boiled":7') WHERE id = 'a'`;
  box.restart();
  await box.send("a", "heat");
  expect((await box.ask("journal_verify")).faults).toEqual([
    { id: "a", reason: expect.stringContaining("entry 2: the patches up to it give another snapshot") },
  ]);
});

test("time travel refuses a damaged entry, and still shows what came before it", async () => {
  const { db, journal_snapshot } = await withHistory();
  await db.$executeRaw`UPDATE JournalEntry SET patch = replace(patch, 'a#1', 'a#9') WHERE seq = 2`;
  await expect(journal_snapshot({ id: "a", at: 4 })).rejects.toThrow(/a is damaged.*verify/);
  expect(await journal_snapshot({ id: "a", at: 1 })).toMatchObject({ value: "cold" });
});

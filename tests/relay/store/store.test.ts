import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { RelayError } from "../../../src/contract/errors.ts";
import type { Db, Store } from "../../../src/relay/store/store.ts";
import { outsider, scratchFile, scratchStore, startProgram } from "./scratch.ts";

const add = (db: Db, model: string) => db.cooldown.create({ data: { model, until: 1 } });
const stored = async ({ db }: Store) =>
  (await db.cooldown.findMany({ orderBy: { model: "asc" } })).map((row) => row.model);
const tooBig = "x".repeat(200_000);

describe("a transaction", () => {
  it("neither shows its rows to an outside query nor takes an outside write into its rollback", async () => {
    const store = await scratchStore();
    await stored(store);
    const refusal = new RelayError("CONFLICT", "No.");
    let outside: Promise<unknown[]> | undefined;
    const failing = store.transaction(async (db) => {
      await add(db, "undone");
      outside = Promise.all([stored(store), add(store.db, "outside")]);
      for (let turn = 0; turn < 20; turn++) await setImmediate();
      throw refusal;
    });
    await expect(failing).rejects.toBe(refusal);
    expect((await outside)?.[0]).not.toContain("undone");
    expect(await stored(store)).toEqual(["outside"]);
  });

  it("runs alone and in the order of the calls", async () => {
    const store = await scratchStore(":memory:");
    const turns = Array.from({ length: 50 }, (_, turn) => turn);
    const counts = turns.map((turn) =>
      store.transaction(async (db) => {
        const count = await db.cooldown.count();
        await add(db, `m${turn}`);
        return count;
      }),
    );
    expect(await Promise.all(counts)).toEqual(turns);
  });

  it("does not time out, running or waiting, when a day goes by", async () => {
    const store = await scratchStore(":memory:");
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
    onTestFinished(() => void vi.useRealTimers());
    let waiting: Promise<unknown> | undefined;
    await store.transaction(async (db) => {
      waiting = store.db.$transaction((next) => add(next, "waiting"));
      await vi.advanceTimersByTimeAsync(86_400_000);
      await add(db, "slow");
    });
    await waiting;
    expect(await stored(store)).toEqual(["slow", "waiting"]);
  });

  it("goes on from a savepoint after a broken constraint", async () => {
    const store = await scratchStore(":memory:");
    await store.transaction(async (db) => {
      await add(db, "before");
      await db.$executeRawUnsafe("SAVEPOINT x");
      await add(db, "undone");
      await expect(add(db, "before")).rejects.toMatchObject({ code: "P2002" });
      await db.$executeRawUnsafe("ROLLBACK TO x");
      await db.$executeRawUnsafe("RELEASE x");
      await add(db, "later");
    });
    expect(await stored(store)).toEqual(["before", "later"]);
  });

  it("holds the write lock from its start, with the durability pragmas in force each time", async () => {
    const file = scratchFile();
    const store = await scratchStore(file);
    for (const _ of [1, 2]) {
      const pragmas = await store.transaction((db) => {
        expect(() => outsider(file).exec("BEGIN IMMEDIATE")).toThrow(/locked/);
        return db.$queryRaw`SELECT * FROM pragma_journal_mode, pragma_synchronous, pragma_foreign_keys, pragma_busy_timeout`;
      });
      expect(pragmas).toEqual([{ journal_mode: "wal", synchronous: 2n, foreign_keys: 1n, timeout: 5000n }]);
    }
  });

  it.runIf(existsSync("/dev/fd"))("leaks no descriptors", async () => {
    const store = await scratchStore();
    await add(store.db, "first");
    const before = readdirSync("/dev/fd").length;
    for (let turn = 0; turn < 40; turn++) await store.transaction((db) => add(db, `m${turn}`));
    expect(readdirSync("/dev/fd").length).toBeLessThanOrEqual(before);
  });

  it("survives kill -9 if it was acknowledged, and leaves no trace if not", async () => {
    const file = scratchFile();
    const writer = startProgram("writer", file);
    expect(await writer.hear()).toBe("writing");
    await writer.kill();
    expect(await stored(await scratchStore(file))).toEqual(["acknowledged"]);
  });
});

describe("when the disk fails", () => {
  it.each([
    ["full", "max_page_count = 1", "max_page_count = 100000"],
    ["read-only", "query_only = ON", "query_only = OFF"],
  ])("a %s one refuses the whole transaction, and the store recovers with it", async (_, fail, recover) => {
    const file = scratchFile();
    const store = await scratchStore(file);
    const work = async (db: Db) => [await add(db, "small"), await add(db, tooBig)];
    await store.db.$queryRawUnsafe(`PRAGMA ${fail}`);
    const error = await store.transaction(work).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RelayError);
    expect(error).toMatchObject({ code: "STORAGE_FAILED", message: expect.stringContaining(file) });
    expect(await stored(store)).toEqual([]);
    await store.db.$queryRawUnsafe(`PRAGMA ${recover}`);
    await store.transaction(work);
    expect(await stored(store)).toEqual(["small", tooBig]);
  });

  it("work that swallows the error commits nothing, from before it or after", async () => {
    const store = await scratchStore();
    await store.db.$queryRawUnsafe("PRAGMA max_page_count = 1");
    const careless = store.transaction(async (db) => {
      for (const model of ["before", tooBig, "after"]) await add(db, model).catch(() => {});
    });
    await expect(careless).rejects.toMatchObject({ code: "STORAGE_FAILED" });
    expect(await stored(store)).toEqual([]);
  });

  it("a write that another program locked out does not block later commits", async () => {
    const file = scratchFile();
    const store = await scratchStore(file);
    await store.db.$queryRawUnsafe("PRAGMA busy_timeout = 0");
    const other = outsider(file);
    other.exec("BEGIN IMMEDIATE");
    await expect(store.db.timer.deleteMany()).rejects.toThrow(/Close the other program/);
    other.exec("ROLLBACK");
    await store.transaction((db) => add(db, "later"));
    expect(await stored(store)).toEqual(["later"]);
  });

  it("a folder that cannot be made, or a folder in the file's place, is a clear error", async () => {
    const file = scratchFile();
    await scratchStore(file);
    await expect(scratchStore(join(file, "relay.db"))).rejects.toMatchObject({ code: "STORAGE_FAILED" });
    await expect(scratchStore(dirname(file))).rejects.toMatchObject({ code: "STORAGE_FAILED" });
  });
});

describe("a store", () => {
  it("gives back times, flags and text exactly, and finds rows by them", async () => {
    const { db } = await scratchStore(":memory:");
    const text = fc.string({ unit: fc.constantFrom("\0", "\uffff", "0", "1", "'", "é", "😀") });
    const row = fc.record({
      project: text,
      pid: fc.integer(),
      released: fc.boolean(),
      seenAt: fc.maxSafeNat(),
    });
    const roundTrip = fc.asyncProperty(row, async (data) => {
      await db.host.deleteMany();
      await db.host.create({ data: { id: "h", ...data } });
      expect(await db.host.findMany({ where: { ...data } })).toMatchObject([{ ...data }]);
    });
    await fc.assert(roundTrip, { seed: 1, numRuns: 60 });
  });

  it("in memory shares nothing with another", async () => {
    const [one, other] = [await scratchStore(":memory:"), await scratchStore(":memory:")];
    await add(one.db, "mine");
    expect(await stored(other)).toEqual([]);
  });

  it.skipIf(process.platform === "win32")("keeps its folder and files private", async () => {
    const home = join(dirname(scratchFile()), "home");
    await add((await scratchStore(join(home, "relay.db"))).db, "m");
    const modes = [".", "relay.db", "relay.db-wal", "relay.db-shm"].map(
      (name) => statSync(join(home, name)).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
  });

  it("finishes waiting transactions when it closes, leaves one file, and refuses later use", async () => {
    const file = scratchFile();
    const store = await scratchStore(file);
    await Promise.all([
      ...["a", "b"].map((model) => store.transaction((db) => add(db, model))),
      store.close(),
    ]);
    expect(readdirSync(dirname(file))).toEqual(["relay.db"]);
    await expect(stored(store)).rejects.toThrow(/is closed/);
    await expect(store.transaction((db) => add(db, "c"))).rejects.toThrow(/is closed/);
    expect(await stored(await scratchStore(file))).toEqual(["a", "b"]);
  });
});

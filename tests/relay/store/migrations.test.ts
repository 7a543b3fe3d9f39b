import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { FORMAT } from "../../../src/relay/store/format.ts";
import { openStore } from "../../../src/relay/store/store.ts";
import { outsider, scratchFile, scratchStore } from "./scratch.ts";

const first = {
  name: "0001_initial",
  sql: `CREATE TABLE room (id TEXT PRIMARY KEY);
        CREATE TABLE member (room TEXT REFERENCES room ON DELETE CASCADE);
        INSERT INTO room VALUES ('lobby'); INSERT INTO member VALUES ('lobby');`,
};
const rebuild = {
  name: "0002_topic",
  sql: `CREATE TABLE new_room (id TEXT PRIMARY KEY, topic TEXT);
        INSERT INTO new_room (id) SELECT id FROM room;
        DROP TABLE room; ALTER TABLE new_room RENAME TO room;`,
};

async function databaseAt(...migrations: (typeof first)[]) {
  const file = scratchFile();
  await (await openStore(file, migrations)).close();
  return file;
}

/** What a crash at this moment would leave of `file`. */
function crashCopy(file: string, journal: string) {
  const copy = scratchFile();
  for (const suffix of ["", journal]) copyFileSync(file + suffix, copy + suffix);
  return copy;
}

async function expectRefusal(file: string, migrations: (typeof first)[], reason: RegExp) {
  const before = readFileSync(file);
  await expect(openStore(file, migrations)).rejects.toMatchObject({
    code: "DATABASE_REFUSED",
    message: expect.stringMatching(reason),
  });
  expect(readFileSync(file).equals(before)).toBe(true);
}

describe("an upgrade", () => {
  it("makes no backup of a new or a current database", async () => {
    const file = await databaseAt(first, rebuild);
    await (await openStore(file, [first, rebuild])).close();
    expect(readdirSync(dirname(file))).toEqual(["relay.db"]);
  });

  it("rebuilds a table without cascading deletes, then enforces references again", async () => {
    const { db } = await scratchStore(await databaseAt(first), [first, rebuild]);
    expect(await db.$queryRaw`SELECT * FROM member, room`).toEqual([
      { room: "lobby", id: "lobby", topic: null },
    ]);
    await expect(db.$executeRaw`INSERT INTO member VALUES ('nowhere')`).rejects.toThrow(/FOREIGN KEY/);
  });

  it("first makes a private backup that the older version opens, with commits that were only in the log", async () => {
    const live = scratchFile();
    await (await scratchStore(live, [first])).db.$executeRaw`INSERT INTO room VALUES ('logged')`;
    const file = crashCopy(live, "-wal");
    await scratchStore(file, [first, rebuild]);
    const backup = `${file}.before-0002_topic`;
    if (process.platform !== "win32") expect(statSync(backup).mode & 0o777).toBe(0o600);
    const { db } = await scratchStore(backup, [first]);
    expect(await db.$queryRaw`SELECT * FROM room ORDER BY id`).toEqual([{ id: "lobby" }, { id: "logged" }]);
  });

  it("does not start if the backup cannot be written, and works once it can", async () => {
    const file = await databaseAt(first);
    const before = readFileSync(file);
    mkdirSync(`${file}.before-0002_topic`);
    await expect(openStore(file, [first, rebuild])).rejects.toMatchObject({ code: "STORAGE_FAILED" });
    expect(readFileSync(file).equals(before)).toBe(true);
    rmdirSync(`${file}.before-0002_topic`);
    await scratchStore(file, [first, rebuild]);
  });

  it("that fills the disk is undone, and works once there is room", async () => {
    const file = await databaseAt(first);
    const cramped = { ...rebuild, sql: `PRAGMA max_page_count = 1; ${rebuild.sql}` };
    await expect(openStore(file, [first, cramped])).rejects.toMatchObject({ code: "STORAGE_FAILED" });
    const { db } = await scratchStore(file, [first, rebuild]);
    expect(await db.$queryRaw`SELECT * FROM room`).toEqual([{ id: "lobby", topic: null }]);
  });

  it.each([
    ["fails", "DROP TABLE absent", /no such table/],
    ["orphans rows", "DELETE FROM room", /missing/],
  ])("is undone as a whole when its last step %s", async (_, sql, reason) => {
    await expectRefusal(await databaseAt(first), [first, rebuild, { name: "0003_bad", sql }], reason);
  });

  it("that a crash cut short is rolled back and done again", async () => {
    const live = await databaseAt(first);
    // A write larger than the cache spills into the file before its commit.
    outsider(live).exec("PRAGMA cache_size = 1; BEGIN; INSERT INTO room VALUES (hex(zeroblob(200000)))");
    const { db } = await scratchStore(crashCopy(live, "-journal"), [first, rebuild]);
    expect(await db.$queryRaw`SELECT id FROM room`).toEqual([{ id: "lobby" }]);
  });
});

describe("a database is refused and left byte for byte", () => {
  it("when it is from a newer version", async () => {
    await expectRefusal(await databaseAt(first, rebuild), [first], /newer version.*Update/);
  });

  it("when a newer version has the same tables and writes snapshots in another format", async () => {
    const file = await databaseAt(first);
    const newer = outsider(file);
    expect(newer.prepare("PRAGMA user_version").pluck().all()).toEqual([FORMAT]);
    newer.exec(`PRAGMA user_version = ${FORMAT + 1}`);
    await expectRefusal(file, [first], /newer version \(its snapshots have format/);
  });

  it("when only the log of a crashed newer version says so", async () => {
    const live = scratchFile();
    await (await scratchStore(live, [first])).db.$executeRaw`INSERT INTO _migrations VALUES ('0002_x', '')`;
    const file = crashCopy(live, "-wal");
    await expectRefusal(file, [first], /newer version/);
    expect(readFileSync(`${file}-wal`).equals(readFileSync(`${live}-wal`))).toBe(true);
  });

  it("when another build's migration has the same name", async () => {
    await expectRefusal(
      await databaseAt(first),
      [{ ...first, sql: "CREATE TABLE other (id)" }],
      /another build/,
    );
  });

  it("when it is another program's", async () => {
    const file = scratchFile();
    outsider(file).exec("CREATE TABLE recipes (name)");
    await expectRefusal(file, [first], /not made by Team Relay/);
  });

  it.each([
    ["is no database", (file: string) => writeFileSync(file, "shopping list\n")],
    ["was cut short", (file: string) => truncateSync(file, statSync(file).size - 4096)],
    [
      "has a ruined page",
      (file: string) => writeFileSync(file, readFileSync(file).fill(0xff, 4096 * 3, 4096 * 4)),
    ],
  ])("when it %s", async (_, damage) => {
    const file = await databaseAt(first);
    damage(file);
    await expectRefusal(file, [first, rebuild], /is damaged.*Restore a backup/);
    expect(readdirSync(dirname(file))).toEqual(["relay.db"]);
  });
});

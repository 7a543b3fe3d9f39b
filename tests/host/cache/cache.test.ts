import { readdirSync, statfsSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Cache } from "../../../src/host/cache/cache.ts";
import { read, temporaryFolder, write } from "../workspace/sandbox.ts";

function cacheOf(limitBytes = 100) {
  const folder = join(temporaryFolder(), "cache");
  const cache = new Cache(folder, limitBytes);
  const put = (name, bytes, lifetimeMs = undefined) =>
    cache.put(
      name,
      async (draft) => {
        write(draft.folder, { text: name });
        return bytes;
      },
      lifetimeMs,
    );
  const get = (name) => cache.read(name, async (entry) => read(entry.folder, "text"));
  const names = () => readdirSync(folder).filter((name) => name !== "transit");
  const inTransit = () => readdirSync(join(folder, "transit"));
  return { cache, folder, put, get, names, inTransit };
}

test("the entry that was used longest ago makes room", async () => {
  const { folder, put, get, names } = cacheOf();
  for (const [age, name] of ["newer", "older"].entries()) {
    await put(name, 40);
    utimesSync(join(folder, name), 1000 - age, 1000 - age);
  }
  await get("older");
  await put("latest", 40);
  expect(names().sort()).toEqual(["latest", "older"]);
});

test("an entry over the limit is not kept, and evicts nothing", async () => {
  const { put, names } = cacheOf();
  await put("small", 1);
  await put("huge", 101);
  expect(names()).toEqual(["small"]);
});

test("the cache takes no more than a quarter of the disk's free space", async () => {
  const { folder, put, names } = cacheOf(Number.POSITIVE_INFINITY);
  const { bavail, bsize } = statfsSync(dirname(folder));
  await put("half", (bavail * bsize) / 2);
  expect(names()).toEqual([]);
  for (const name of ["a", "b", "c", "d", "e", "f"]) await put(name, (bavail * bsize) / 8);
  expect(names().length).toBeOneOf([1, 2, 3]);
});

test("an expired or damaged entry is a miss, and is reclaimed with what a crash left", async () => {
  const { folder, put, get, names, inTransit } = cacheOf();
  await put("damaged", 1);
  await put("expired", 1, -1);
  write(folder, { "damaged/entry.json": "", "transit/1-crashed/text": "" });
  expect([await get("damaged"), await get("expired")]).toEqual([undefined, undefined]);
  await put("sound", 1);
  expect(names()).toEqual(["sound"]);
  await expect.poll(inTransit, { timeout: 10_000 }).toEqual([]);
});

test("nobody waits while an evicted entry is deleted", async () => {
  const { folder, put, names, inTransit } = cacheOf();
  await put("old", 60);
  write(join(folder, "old"), Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`file ${n}`, ""])));
  utimesSync(join(folder, "old"), 1000, 1000);
  await put("new", 60);
  expect([names(), inTransit().length]).toEqual([["new"], 1]);
  await expect.poll(inTransit, { timeout: 10_000 }).toEqual([]);
});

test("of several who take at once, only one gets an entry", async () => {
  const { cache, put } = cacheOf();
  await put("spare-1", 1);
  await put("spare-2", 1);
  const got = [];
  const take = () => cache.take("spare-", async (folder) => void got.push(read(folder, "text")));
  expect((await Promise.all([take(), take(), take()])).filter(Boolean)).toHaveLength(2);
  expect(got.sort()).toEqual(["spare-1", "spare-2"]);
});

test("a cache that cannot be written is a miss, and no error", async () => {
  const { folder, put, get } = cacheOf();
  write(folder, { transit: "a file" });
  await put("entry", 1);
  expect(await get("entry")).toBeUndefined();
});

test("a limit of 0 empties the cache", async () => {
  const { folder, put, names } = cacheOf();
  await put("entry", 1);
  await new Cache(folder, 0).put("other", async () => 0);
  expect(names()).toEqual([]);
});

import { readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { tryLock } from "../../../src/relay/store/lock.ts";
import { outsider, scratchFile, scratchFolder, startProgram } from "./scratch.ts";

it("has one holder until it is released, and a second release does not free the next holder", () => {
  const file = scratchFile();
  const first = tryLock(file);
  expect(first).toBeDefined();
  expect(tryLock(file)).toBeUndefined();
  first?.release();
  const second = tryLock(file);
  expect(second).toBeDefined();
  first?.release();
  expect(tryLock(file)).toBeUndefined();
  expect(readdirSync(dirname(file))).toEqual(["relay.db"]);
  second?.release();
});

it("gives each race between processes one winner, and is freed by kill -9", async () => {
  const folder = scratchFolder();
  const racers = [1, 2, 3].map(() => startProgram("contender"));
  await Promise.all(racers.map((racer) => racer.hear()));
  const files = Array.from({ length: 50 }, (_, round) => join(folder, `${round}.lock`));
  for (const file of files) {
    for (const racer of racers) racer.say(file);
    expect((await Promise.all(racers.map((racer) => racer.hear()))).sort()).toEqual(["lost", "lost", "won"]);
    expect(tryLock(file)).toBeUndefined();
  }
  await Promise.all(racers.map((racer) => racer.kill()));
  for (const lock of files.map(tryLock)) {
    expect(lock).toBeDefined();
    lock?.release();
  }
});

it("is won although another racer has got as far as reading the file", () => {
  const file = scratchFile();
  outsider(file).exec("BEGIN; SELECT * FROM sqlite_schema");
  const lock = tryLock(file);
  expect(lock).toBeDefined();
  lock?.release();
});

it("stays held when its holder drops the handle or tries for it again", async () => {
  const file = scratchFile();
  tryLock(file);
  tryLock(file);
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  await setImmediate();
  const rival = startProgram("contender");
  await rival.hear();
  rival.say(file);
  expect(await rival.hear()).toBe("lost");
});

it("tells a lock file that cannot be used from one that is held", () => {
  const file = scratchFile();
  writeFileSync(file, "not empty ".repeat(100));
  expect(() => tryLock(file)).toThrow(/Delete it and try again/);
  expect(() => tryLock(join(file, "hub.lock"))).toThrow(expect.objectContaining({ code: "STORAGE_FAILED" }));
});

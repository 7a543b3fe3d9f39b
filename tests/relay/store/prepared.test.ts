import { QueryCompiler } from "@prisma/client/runtime/query_compiler_small_bg.sqlite.mjs";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { kitchen } from "../engine/kitchen.ts";
import { scratchFile, scratchStore } from "./scratch.ts";

const effect = fc.record({
  key: fc.uuid(),
  actorId: fc.string({ unit: fc.constantFrom("a", "\0", "\uffff", "'", '"', "?", "界") }),
  subject: fc.nat().map(String),
  data: fc.json(),
  halted: fc.option(fc.boolean(), { nil: undefined }),
});

describe("insert in a transaction", () => {
  it("stores what Prisma itself would, with defaults, nulls and times", async () => {
    const [ours, prismas] = [await scratchStore(":memory:"), await scratchStore(":memory:")];
    const effects = fc.sample(effect, { seed: 1, numRuns: 50 });
    const claim = {
      subject: "s",
      kind: "run",
      project: "/",
      hostId: "h",
      runId: null,
      updatedAt: 2 ** 41 + 1,
    };
    const fill = async (insert) => {
      await insert("effect", effects[0]);
      await insert("effect", effects.slice(1));
      await insert("effect", []);
      await insert("claim", claim);
    };
    const read = async ({ db }) => [
      await db.effect.findMany({ orderBy: { key: "asc" }, omit: { position: true } }),
      await db.claim.findMany(),
    ];

    await ours.transaction((_, { insert }) => fill(insert));
    await fill((table, data) => prismas.db[table].createMany({ data }));

    expect(await read(ours)).toEqual(await read(prismas));
  });

  it("is undone with its transaction, and refused once that has ended", async () => {
    const store = await scratchStore(":memory:");
    const data = { model: "twice", until: 1 };

    const doubled = store.transaction((_, { insert }) => insert("cooldown", [data, data]));
    await expect(doubled).rejects.toThrow("UNIQUE");
    const { ended } = await store.transaction(async (_, { insert }) => ({ ended: insert }));
    await expect(store.transaction(() => ended("cooldown", data))).rejects.toThrow("has ended");

    expect(await store.db.cooldown.count()).toBe(0);
  });

  it("reports a full disk as such", async () => {
    const store = await scratchStore(scratchFile());
    await store.db.$queryRawUnsafe("PRAGMA max_page_count = 1");

    const data = { model: "x".repeat(200_000), until: 1 };
    const writing = store.transaction((_, { insert }) => insert("cooldown", data));

    await expect(writing).rejects.toMatchObject({ code: "STORAGE_FAILED" });
  });
});

describe("update in a transaction", () => {
  it("changes and counts the rows that Prisma itself would", async () => {
    const [ours, prismas] = [await scratchStore(":memory:"), await scratchStore(":memory:")];
    const claim = { kind: "run", project: "/", hostId: "h", updatedAt: 1 };
    const claims = ["r", null, null].map((runId, index) => ({ ...claim, subject: `s\0${index}`, runId }));
    const changes = [
      [{ subject: "s\u00000" }, { updatedAt: 2 ** 41 + 1, runId: undefined }],
      [{ runId: null, kind: "run" }, { hostId: "'?\0" }],
      [{ runId: "r" }, { runId: null }],
      [{ subject: "absent" }, { kind: "session" }],
    ];
    for (const { db } of [ours, prismas]) await db.claim.createMany({ data: claims });

    for (const [where, data] of changes) {
      const { count } = await prismas.db.claim.updateMany({ where, data });
      expect(await ours.transaction((_, { update }) => update("claim", where, data))).toBe(count);
      expect(await ours.db.claim.findMany()).toEqual(await prismas.db.claim.findMany());
    }
  });

  it("spares the engine a compilation of a query for each new time", async () => {
    const compile = vi.spyOn(QueryCompiler.prototype, "compile");
    onTestFinished(() => compile.mockRestore());
    const box = await kitchen();
    await box.send("a", "heat");
    expect(compile).toHaveBeenCalled();
    compile.mockClear();

    vi.spyOn(box.clock, "now").mockReturnValue(2 ** 41);
    await box.send("b", "heat");

    expect(compile).not.toHaveBeenCalled();
  });
});

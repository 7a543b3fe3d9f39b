import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratchFile, scratchStore } from "./scratch.ts";

const effect = fc.record({
  key: fc.uuid(),
  actorId: fc.string({ tx: fc.constantFrom("a", "\0", "\uffff", "'", '"', "?", "界") }),
  subject: fc.nat().map(String),
  data: fc.json(),
  halted: fc.option(fc.boolean(), { nil: undefined }),
});

describe("createMany in a transaction", () => {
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
    const fill = async (db) => [
      await db.effect.createMany({ data: effects[0] }),
      await db.effect.createMany({ data: effects.slice(1) }),
      await db.effect.createMany({ data: [] }),
      await db.claim.createMany({ data: claim }),
    ];
    const read = async ({ db }) => [
      await db.effect.findMany({ orderBy: { key: "asc" }, omit: { position: true } }),
      await db.claim.findMany(),
    ];

    expect(await ours.transaction(fill)).toEqual(await fill(prismas.db));
    expect(await read(ours)).toEqual(await read(prismas));
  });

  it("is undone with its transaction, and refused once that has ended", async () => {
    const store = await scratchStore(":memory:");
    const data = { model: "twice", until: 1 };

    const doubled = store.transaction((db) => db.cooldown.createMany({ data: [data, data] }));
    await expect(doubled).rejects.toThrow("UNIQUE");
    const { ended } = await store.transaction(async (db) => ({ ended: db }));
    await expect(store.transaction(() => ended.cooldown.createMany({ data }))).rejects.toThrow("has ended");

    expect(await store.db.cooldown.count()).toBe(0);
  });

  it("reports a full disk as such", async () => {
    const store = await scratchStore(scratchFile());
    await store.db.$queryRawUnsafe("PRAGMA max_page_count = 1");

    const data = { model: "x".repeat(200_000), until: 1 };
    const writing = store.transaction((db) => db.cooldown.createMany({ data }));

    await expect(writing).rejects.toMatchObject({ code: "STORAGE_FAILED" });
  });
});

import fc from "fast-check";
import { describe, expect, it } from "vitest";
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

    await ours.transaction((_, insert) => fill(insert));
    await fill((table, data) => prismas.db[table].createMany({ data }));

    expect(await read(ours)).toEqual(await read(prismas));
  });

  it("is undone with its transaction, and refused once that has ended", async () => {
    const store = await scratchStore(":memory:");
    const data = { model: "twice", until: 1 };

    const doubled = store.transaction((_, insert) => insert("cooldown", [data, data]));
    await expect(doubled).rejects.toThrow("UNIQUE");
    const { ended } = await store.transaction(async (_, insert) => ({ ended: insert }));
    await expect(store.transaction(() => ended("cooldown", data))).rejects.toThrow("has ended");

    expect(await store.db.cooldown.count()).toBe(0);
  });

  it("reports a full disk as such", async () => {
    const store = await scratchStore(scratchFile());
    await store.db.$queryRawUnsafe("PRAGMA max_page_count = 1");

    const data = { model: "x".repeat(200_000), until: 1 };
    const writing = store.transaction((_, insert) => insert("cooldown", data));

    await expect(writing).rejects.toMatchObject({ code: "STORAGE_FAILED" });
  });
});

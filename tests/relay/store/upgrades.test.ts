import { expect, it, onTestFinished } from "vitest";
import { checksumOf } from "../../../src/relay/engine/changes.ts";
import { readUpgraded } from "../../../src/relay/engine/journal.ts";
import { readOutbox } from "../../../src/relay/engine/outbox.ts";
import { upgradeEffect } from "../../../src/relay/store/format.ts";
import { type Upgrade, upgrades } from "../../../src/relay/store/upgrades.ts";
import { eventually } from "../../rig/eventually.ts";
import { downgradeToFirstFormat } from "../engine/first-format.ts";
import { BOILING_MS, kitchen } from "../engine/kitchen.ts";

/** Takes the place of the upgrade from format 1 for one test. */
function useUpgrade(upgrade: Upgrade) {
  const [real] = upgrades;
  Object.assign(upgrades, [upgrade]);
  onTestFinished(() => void Object.assign(upgrades, [real]));
}

const addLitres: Upgrade = {
  snapshot: (snapshot, machine) => ({
    ...snapshot,
    context: { ...snapshot.context, litres: [...(snapshot.context.litres ?? []), machine] },
  }),
};

/** The kettle `a` was heated by an older version. */
async function heatedEarlier(upgrade: Upgrade) {
  const box = await kitchen();
  await box.send("a", "heat");
  await downgradeToFirstFormat(box.db);
  useUpgrade(upgrade);
  box.restart();
  return box;
}

it("upgrades a snapshot once, and starts its patches again from a whole one", async () => {
  const box = await heatedEarlier(addLitres);
  await box.send("a", "label", { label: "tea" });
  await box.send("a", "unplug");
  box.restart();

  for (const at of [3, 4, undefined])
    expect((await box.ask("journal_snapshot", { id: "a", at })).context.litres).toEqual(["kettle"]);
  expect(await box.db.journalEntry.findMany({ where: { seq: { gt: 2 } } })).toMatchObject([
    { patch: null, snapshot: expect.stringContaining("litres") },
    { patch: expect.stringContaining("cold"), snapshot: null },
  ]);
  expect((await box.ask("journal_verify")).faults).toEqual([]);
});

it("applies patches in the format that they were written in, and upgrades all but the state value after that", async () => {
  const box = await kitchen();
  await box.send("a", "heat");
  for (const row of await box.db.journalEntry.findMany({ where: { stream: "a" } })) {
    const data = { snapshotFormat: 1, checksum: checksumOf({ ...row, snapshotFormat: 1 }) };
    await box.db.journalEntry.updateMany({ where: { stream: "a", seq: row.seq }, data });
  }
  useUpgrade({ snapshot: ({ context }) => ({ value: "boiling", context: { effectKey: context.key } }) });

  const { value, context } = await box.ask("journal_snapshot", { id: "a", at: 2 });
  expect([value, context]).toEqual(["heating", { effectKey: "a#1" }]);
});

it("upgrades an event for a replay and for code, and shows it to users as it was", async () => {
  const box = await heatedEarlier({
    event: (event, machine) =>
      event.type === "warm" && machine === "kettle" ? { ...event, type: "heat" } : event,
  });
  await box.db.journalEntry.updateMany({ where: { type: "heat" }, data: { type: "warm" } });

  expect((await box.ask("journal_snapshot", { id: "a", at: 2 })).context).toMatchObject({ key: "a#1" });
  expect(await readUpgraded(box.engine, "kettle", { stream: "a", afterSeq: 1, upToSeq: 2 })).toMatchObject([
    { type: "heat" },
  ]);
  const { events } = await box.ask("journal_events", { id: "a", afterSeq: 1, limit: 1 });
  expect(events).toMatchObject([{ type: "warm" }]);
});

it("upgrades an older effect under its key, and no newer one", async () => {
  const box = await heatedEarlier({ effect: (effect) => ({ ...effect, type: "notice.show" }) });
  await box.send("b", "heat");

  expect(await readOutbox(box.engine, {})).toMatchObject([
    { key: "a#1", effect: { type: "notice.show" } },
    { key: "b#1", effect: { type: "toast.show" } },
  ]);
});

it("upgrades the event of an older timer, and of no newer one", async () => {
  const box = await heatedEarlier({ timer: (event, machine) => (machine === "kettle" ? "unplug" : event) });
  await box.send("b", "heat");

  await eventually(async () => {
    box.clock.advance(BOILING_MS);
    return (await box.db.timer.count()) === 0;
  });

  expect((await box.journal("a")).at(-1)).toBe("3 event unplug");
  expect((await box.journal("b")).at(-1)).toContain("event xstate.after");
});

it("gives a landing that 0.1.0 had asked for a commit message", () => {
  const { input } = upgradeEffect({ type: "workspace.land", input: { workspace: { runId: "run-1" } } }, 1);

  expect(input.message).toBe("Apply the work of run-1");
});

import { describe, expect, it } from "vitest";
import { assign, createMachine } from "xstate";
import { nondeterministicActors } from "../../simulation/audit.ts";
import { downgradeToFirstFormat } from "./first-format.ts";
import { kettle, kitchen } from "./kitchen.ts";

const changed = (on) => createMachine({ ...kettle.config, on: { ...kettle.config.on, ...on } });
const withStates = (states) =>
  createMachine({ ...kettle.config, states: { ...kettle.config.states, ...states } });

const pastOf = (box, positions: number[]) =>
  Promise.all(positions.map((at) => box.ask("journal_snapshot", { id: "a", at })));

describe("the past", () => {
  it("is the same under a chart that would take none of its events", async () => {
    const box = await kitchen();
    await box.send("a", "heat");
    await box.send("a", "label", { label: "tea" });
    box.restart(createMachine({ initial: "cold", states: { cold: {}, heating: {} } }));

    expect(await pastOf(box, [1, 2, 3])).toMatchObject([
      { value: "cold", context: { key: null } },
      { value: "heating", context: { key: "a#1" } },
      { value: "heating", context: { label: "tea" } },
    ]);
    expect((await box.ask("journal_verify")).faults).toEqual([]);
  });

  it("is read across whole snapshots, which few entries have", async () => {
    const box = await kitchen();
    const labels = Array.from({ length: 450 }, (_, index) => index);
    await Promise.all(labels.map((label) => box.send("a", "label", { label })));

    const wanted = [...labels.slice(0, 20), 449];
    const past = await pastOf(
      box,
      wanted.map((label) => label + 2),
    );
    expect(past.map(({ context }) => context.label)).toEqual(wanted);
    const whole = await box.db.journalEntry.count({ where: { stream: "a", snapshot: { not: null } } });
    expect(whole).toBeGreaterThan(10);
    expect(whole).toBeLessThan(labels.length / 5);
    expect((await box.ask("journal_verify")).faults).toEqual([]);
  });

  it.each(["as written", "rebuilt"])("keeps a user's odd keys and characters, %s", async (how) => {
    const box = await kitchen();
    const labels = [
      "{}",
      '{"__proto__":{"polluted":1}}',
      '{"__proto__":{"polluted":2}}',
      '{"constructor":{"prototype":{"polluted":1}}}',
      '{"constructor":{"prototype":{"polluted":2}}}',
      '{"\\u0000":"a\\u0000b\uffff0"}',
      '"\\ud83d"',
      '"\ud83d\ude00"',
      undefined,
      "null",
    ];
    for (const label of labels) await box.send("a", "label", { label: label && JSON.parse(label) });
    if (how === "rebuilt") await downgradeToFirstFormat(box.db);

    const past = await pastOf(
      box,
      labels.map((_, index) => index + 2),
    );
    expect(past.map(({ context }) => JSON.stringify(context.label))).toEqual(labels);
    expect({}).not.toHaveProperty("polluted");
    expect((await box.ask("journal_verify")).faults).toEqual([]);
  });
});

describe("the past that 0.1.0 wrote", () => {
  const positions = [1, 2, 3, 4, 5];
  /** `unplug` leaves it heating, so a replay goes wrong at entry 3, although entry 4 is `heating` again. */
  const diverging = withStates({ heating: { entry: kettle.config.states.heating.entry } });

  async function fromFirstRelease() {
    const box = await kitchen();
    for (const type of ["heat", "unplug", "heat"]) await box.send("a", type);
    await box.send("a", "label", { label: "tea" });
    const before = await pastOf(box, positions);
    await downgradeToFirstFormat(box.db);
    box.restart();
    const rebuilt = () => box.db.journalEntry.count({ where: { snapshotFormat: { not: null } } });
    return { box, before, rebuilt };
  }

  it("is rebuilt only for the actor that is asked about, and only once", async () => {
    const { box, before, rebuilt } = await fromFirstRelease();
    expect((await box.ask("journal_verify")).faults).toEqual([]);
    expect(await rebuilt()).toBe(0);

    expect(await pastOf(box, positions)).toEqual(before);
    expect(await rebuilt()).toBe(5);
    box.restart(diverging);
    expect(await pastOf(box, positions)).toEqual(before);
  });

  it("has no context from where a changed chart goes another way, and keeps its events and states", async () => {
    const { box, before } = await fromFirstRelease();
    const events = () =>
      box.ask("journal_events", { id: "a", afterSeq: 0, limit: 5 }).then((page) => page.events);
    const eventsBefore = await events();
    box.restart(diverging);
    await box.send("a", "label", { label: "coffee" });

    expect(await pastOf(box, positions)).toEqual(
      before.map((then) => (then.seq < 3 ? then : { ...then, context: null })),
    );
    expect(await pastOf(box, [6])).toMatchObject([{ context: { serial: 2, label: "coffee" } }]);
    expect(await events()).toEqual(eventsBefore);
    expect((await box.ask("journal_verify")).faults).toEqual([]);
  });

  it("has no context from where a changed chart throws", async () => {
    const { box, before } = await fromFirstRelease();
    box.restart(changed({ label: kettle.config.on.crack }));
    expect(await pastOf(box, [4, 5])).toEqual([before[3], { ...before[4], context: null }]);
  });

  it("is left as it was by a rebuild that is cut short, and the next look rebuilds it", async () => {
    const { box, before, rebuilt } = await fromFirstRelease();
    await box.db.$executeRaw`CREATE TRIGGER cut AFTER UPDATE ON JournalEntry WHEN new.seq = 4
      BEGIN SELECT raise(FAIL, 'cut short'); END`;
    await expect(pastOf(box, [1])).rejects.toThrow();
    expect(await rebuilt()).toBe(0);

    await box.db.$executeRaw`DROP TRIGGER cut`;
    expect(await pastOf(box, positions)).toEqual(before);
  });

  it.each([
    ["a torn event", "UPDATE JournalEntry SET data = '{' WHERE seq = 3", "damaged at entry 3"],
    ["a lost event", "DELETE FROM JournalEntry WHERE seq = 3", "lacks 1 of its 5"],
    [
      "an edited state",
      "UPDATE Actor SET snapshot = replace(snapshot, 'heating', 'cold')",
      "another snapshot",
    ],
  ])("fails to verify with %s", async (_, statement, reason) => {
    const { box } = await fromFirstRelease();
    await box.db.$executeRawUnsafe(statement);
    expect((await box.ask("journal_verify")).faults).toEqual([
      { id: "a", reason: expect.stringContaining(reason) },
    ]);
  });
});

it("the simulation's audit finds a chart that is not deterministic, which verify cannot", async () => {
  const box = await kitchen();
  let calls = 0;
  box.restart(changed({ count: { actions: assign({ boiled: () => ++calls }) } }));
  await Promise.all([box.send("a", "count"), box.send("b", "heat")]);

  expect((await box.ask("journal_verify")).faults).toEqual([]);
  expect(await nondeterministicActors(box.engine)).toEqual(["a"]);
});

import { expect, it } from "vitest";
import { Host } from "../../src/host/host.ts";
import { Life, Timeline } from "./time.ts";

/** A connected host whose one effect is `execute`, and a hub that takes reports only while it is up. */
function startHost(execute) {
  const timeline = new Timeline(0);
  const hub = { isUp: true, facts: [], prompts: 0 };
  async function call(_, { facts: events }) {
    if (!hub.isUp) throw new Error("No answer.");
    hub.facts.push(...events.map(({ type }) => type));
    return { halted: [] };
  }
  async function follow(_path, _signal, onEvent) {
    onEvent("ready");
    onEvent("effect", { key: "inbox:ses_1#1", type: "session.prompt" });
  }
  const clock = new Life(timeline);
  const runtime = { prompt: async () => void hub.prompts++ };
  const host = new Host({ hostId: "host", hub: { call, follow }, runtime, clock }, { pid: 1 }, execute);
  void host.connect();
  async function wait(ms: number) {
    let isOver = false;
    timeline.after(ms, () => (isOver = true));
    do await new Promise(setImmediate);
    while (!isOver && timeline.step());
  }
  return { host, hub, wait };
}

it("a host that leaves while the hub is down says goodbye when the hub is back", async () => {
  const { host, hub, wait } = startHost(({ clock }) => clock.sleep(100));
  hub.isUp = false;

  await Promise.all([host.leave(), wait(10_000)]);
  hub.isUp = true;
  await wait(60_000);

  expect(hub.facts).toEqual(["host.retiring", "host.leaving"]);
});

it("a host that is leaving keeps its runs, and reports their progress, until its last turn has ended", async () => {
  const { host, hub, wait } = startHost(async ({ clock }, _type, _input, { tell }) => {
    await clock.sleep(10_000);
    tell({ kind: "started" });
    await clock.sleep(10_000);
  });

  await Promise.all([host.leave(), wait(15_000)]);
  expect(hub.facts).toEqual(["host.retiring", "turn.news"]);
  await wait(15_000);
  expect(hub.facts).toEqual(["host.retiring", "turn.news", "host.leaving"]);
});

it("a host that has left sends no prompt", async () => {
  const { host, hub, wait } = startHost(async ({ runtime, clock }) => {
    await runtime.prompt();
    await clock.sleep(20_000);
    await runtime.prompt();
  });

  await Promise.all([host.leave(), wait(60_000)]);

  expect(hub.prompts).toBe(1);
});

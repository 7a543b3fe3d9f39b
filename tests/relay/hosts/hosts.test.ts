import { describe, expect, it, onTestFinished } from "vitest";
import { RelayError } from "../../../src/contract/errors.ts";
import { RunSettings } from "../../../src/contract/runs.ts";
import { Settings } from "../../../src/contract/settings/schema.ts";
import { sendToInbox } from "../../../src/relay/hosts/inboxes.ts";
import { createRelay } from "../../../src/relay/relay.ts";
import { defaultWorkflow } from "../../../src/relay/runs/workflows.ts";
import { openStore } from "../../../src/relay/store/store.ts";
import { Life, Timeline } from "../../simulation/time.ts";

const DAY_MS = 24 * 60 * 60_000;
const project = "/project";
const role = { models: ["a/b"] };
const roles = { planner: role, implementer: role, reviewer: role };
const settings = RunSettings.parse({ ...Settings.parse({}), roles, checks: [], setup: [] });
const request = {
  task: "Do it.",
  origin: "command",
  project,
  root: project,
  inPlace: false,
  attachments: [],
  workflow: defaultWorkflow(),
  settings,
};

/** A hub on virtual time, in which the host "first" has a run whose first effect is unanswered. */
async function startHub() {
  const store = await openStore(":memory:");
  onTestFinished(() => store.close());
  const timeline = new Timeline(1_000_000);
  const hub = { store, alive: new Set([1, 2]), diskIsFull: false, relay: undefined, life: undefined };
  const transaction = (work) =>
    hub.diskIsFull ? Promise.reject(new RelayError("STORAGE_FAILED", "Full.")) : store.transaction(work);

  async function restart(bootedAt = 0) {
    hub.life?.end();
    hub.life = new Life(timeline);
    const log = { error() {} };
    const isAlive = (pid) => hub.alive.has(pid);
    hub.relay = createRelay({ store: { ...store, transaction }, clock: hub.life, log, isAlive });
    hub.relay.hosts.bootedAt = bootedAt;
    await hub.relay.start();
  }

  async function settle() {
    for (let turns = 0; turns < 3; turns++) {
      await new Promise(setImmediate);
      await hub.relay.engine.idle();
      await hub.relay.hosts.dispatcher.idle();
    }
  }

  async function wait(ms: number) {
    let isOver = false;
    timeline.after(ms, () => (isOver = true));
    while (!isOver && timeline.step()) await settle();
  }

  async function connect(id: string, pid: number) {
    const got = [];
    const hangUp = await hub.relay.hosts.connect({ id, project, pid, adopts: true }, ({ type }) =>
      got.push(type),
    );
    let first = 0;
    async function report(event) {
      await hub.relay.call("host_report", { first: first++, facts: [event] }, { as: "host", hostId: id });
      await settle();
    }
    await settle();
    return { got, hangUp, report };
  }

  async function createRun(runId: string) {
    const run = { ...request, runId, managerSessionID: "ses_manager", rules: [], unapproved: [] };
    await hub.relay.call("run_create", run, { as: "host", hostId: "first" });
    await settle();
  }

  await restart();
  const first = await connect("first", 1);
  await createRun("run-1");
  return Object.assign(hub, { first, createRun, restart, wait, connect, settle, now: () => timeline.now() });
}

it("a prompt stays with the host that has it, through a move of its session and a restart of the hub", async () => {
  const hub = await startHub();
  const letter = { content: { kind: "notice", text: "Hello." }, wakes: false, guarded: false };
  await hub.first.report({ type: "session.opened", sessionID: "ses_ann" });
  await hub.relay.engine.transact((tx) => sendToInbox(tx, "ses_ann", { type: "post", letter }));
  await (await hub.connect("second", 2)).report({ type: "person.typed", sessionID: "ses_ann" });

  await hub.restart();
  const [second, first] = [await hub.connect("second", 2), await hub.connect("first", 1)];
  expect([first.got, second.got]).toEqual([["workspace.open", "session.prompt"], []]);

  await first.report({ type: "host.leaving" });
  expect(second.got).toEqual(["session.prompt", "workspace.open"]);
});

it("a call that a host answers in an unknown form fails, and says what to do", async () => {
  const hub = await startHub();
  const { hosts } = hub.relay;
  await hosts.connect({ id: "odd", project, pid: 2, adopts: false }, ({ key, type }) => {
    const facts = [{ type: "effect.done", key, effect: type, result: {} }];
    hub.relay.call("host_report", { first: 0, facts }, { as: "host", hostId: "odd" });
  });
  const errors = [];

  hosts.directCall("odd", "settings.read", {}).catch(({ message }) => errors.push(message));
  await hub.settle();

  expect(errors).toEqual([expect.stringMatching(/answered settings.read in a form.*Restart OpenCode/)]);
});

it("a call that was lost with a stream fails, also if the host is back before the hub sees the break", async () => {
  const hub = await startHub();
  const errors = [];
  hub.relay.hosts.directCall("first", "settings.read", {}).catch(({ message }) => errors.push(message));

  await hub.connect("first", 1);

  expect(errors).toEqual([expect.stringMatching(/ended before it had answered. Try again/)]);
});

describe("a run's host", () => {
  it("keeps the run while its process lives, however long it is silent", async () => {
    const hub = await startHub();
    const second = await hub.connect("second", 2);

    hub.first.hangUp();
    await hub.wait(600_000);
    expect(second.got).toEqual([]);

    hub.alive.delete(1);
    await hub.wait(30_000);
    expect(second.got).toEqual(["workspace.open"]);
  });

  it("is found dead although the disk was full at the first look", async () => {
    const hub = await startHub();
    const second = await hub.connect("second", 2);

    hub.diskIsFull = true;
    hub.alive.delete(1);
    hub.first.hangUp();
    await hub.wait(1000);
    hub.diskIsFull = false;
    await hub.wait(30_000);

    expect(second.got).toEqual(["workspace.open"]);
  });

  it("is given up after a reboot, although another program has its pid", async () => {
    const hub = await startHub();
    await hub.wait(1000);
    await hub.restart(hub.now());
    const second = await hub.connect("second", 2);

    await hub.wait(100_000);
    expect(second.got).toEqual([]);
    await hub.wait(100_000);
    expect(second.got).toEqual(["workspace.open"]);
  });

  it("counts as away since before a reboot, whatever has happened to the run since", async () => {
    const hub = await startHub();
    await hub.wait(DAY_MS);
    await hub.restart(hub.now());
    await hub.relay.engine.transact((tx) => tx.send("run-1", { type: "person.spoke" }));
    await hub.connect("second", 2);

    await hub.wait(200_000);

    const adopted = await hub.store.db.journalEntry.findFirst({ where: { type: "host.adopted" } });
    expect(JSON.parse(adopted.data).awayMs).toBeGreaterThan(DAY_MS);
  });

  it("is not heard any more once the run has passed on", async () => {
    const hub = await startHub();
    await hub.connect("second", 2);
    hub.alive.delete(1);
    hub.first.hangUp();
    await hub.wait(1000);

    await hub.first.report({ type: "effect.failed", key: "run-1#1", reason: "Late." });

    expect(await hub.store.db.effect.findMany()).toMatchObject([{ key: "run-1#1" }]);
  });

  it("cannot be one whose goodbye overtook its greeting", async () => {
    const hub = await startHub();
    await hub.first.report({ type: "host.leaving" });
    await hub.relay.hosts.release("second");

    expect((await hub.connect("second", 2)).got).toEqual([]);
    expect((await hub.connect("third", 2)).got).toEqual(["workspace.open"]);
  });

  it("is replaced when nothing but the report is still due", async () => {
    const hub = await startHub();
    await hub.relay.call("team_intervene", { runId: "run-1", action: "cancel" }, { as: "person" });
    await hub.store.db.effect.deleteMany({ where: { subject: "run-1" } });
    await hub.first.report({ type: "host.leaving" });

    expect((await hub.connect("second", 2)).got).toEqual(["session.prompt"]);
  });

  it("cannot be one that only sees its last turns out", async () => {
    const hub = await startHub();
    const second = await hub.connect("second", 2);
    await second.report({ type: "host.retiring" });
    const third = await hub.connect("third", 2);

    await hub.first.report({ type: "host.leaving" });

    expect([second.got, third.got]).toEqual([[], ["workspace.open"]]);
  });

  it("is replaced when its request for the run arrives after its goodbye", async () => {
    const hub = await startHub();
    await hub.first.report({ type: "host.leaving" });
    const second = await hub.connect("second", 2);

    await hub.createRun("run-2");

    expect(second.got).toEqual(["workspace.open", "workspace.open"]);
  });

  it("is found among more subjects than SQLite takes parameters", async () => {
    const hub = await startHub();
    const data = JSON.stringify({ type: "toast.show", input: {} });
    for (let index = 0; index < 1200; index++)
      await hub.store.db.effect.create({
        data: { key: `x#${index}`, actorId: "x", subject: `ses_${index}`, data },
      });

    await hub.first.report({ type: "host.leaving" });

    expect((await hub.connect("second", 2)).got).toEqual(["workspace.open"]);
  });
});

describe("a session that a user takes to another OpenCode", () => {
  it.each(["quits", "dies"])("gets its prompt there once the host that held it %s", async (end) => {
    const hub = await startHub();
    await hub.relay.call("team_intervene", { runId: "run-1", action: "cancel" }, { as: "person" });
    await hub.settle();
    expect(hub.first.got).toContain("session.prompt");
    const second = await hub.connect("second", 2);

    await second.report({ type: "person.typed", sessionID: "ses_manager" });
    expect(second.got).toEqual([]);
    if (end === "quits") await hub.first.report({ type: "host.leaving" });
    else hub.alive.delete(1);
    hub.first.hangUp();
    await hub.wait(1000);

    expect(second.got).toContain("session.prompt");
  });
});

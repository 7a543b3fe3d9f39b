import { expect, onTestFinished } from "vitest";
import { createRelay, type Relay } from "../../../src/relay/relay.ts";
import { openStore } from "../../../src/relay/store/store.ts";
import { Host } from "../../machines/host.ts";
import { PLAN, runRequest } from "../../machines/samples.ts";
import { ManualClock } from "../engine/manual-clock.ts";

/** A hub in memory, with a host that answers all but workers' turns. At the end every journal must verify. */
export async function startHub({ connectCluster } = {}) {
  const store = await openStore(":memory:");
  const clock = new ManualClock();
  const errors = [];
  const log = { error: (details) => errors.push(details) };
  let relay: Relay;
  const fixes = [];
  const host = new Host();
  const turns = new Map();
  /** All that the host was asked to do. */
  const effects = [];
  /** Results, or errors, that the host gives for a type of effect instead of the usual. A function gets the input. */
  const results = {};
  let hostId = "host";
  let reported = 0;
  let work = Promise.resolve();

  const report = (event) =>
    relay.call("host_report", { first: reported++, facts: [event] }, { as: "host", hostId });

  function answer(effect, result = host.resultOf(effect)) {
    const { key, type } = effect;
    if (result instanceof Error) return report({ type: "effect.failed", key, reason: result.message });
    host.finished(effect, result);
    return report({ type: "effect.done", key, effect: type, result });
  }

  async function execute(effect) {
    effects.push(effect);
    const result = results[effect.type];
    const { content, sender } = effect.input.letter ?? {};
    if (content?.kind !== "work")
      return answer(effect, typeof result === "function" ? await result(effect.input) : result);
    if (effect.halted) return turns.delete(sender.id) && answer(effect, { outcome: { kind: "withdrawn" } });
    turns.set(sender.id, effect);
    return report({ type: "turn.news", key: effect.key, news: { kind: "started" } });
  }

  async function settled(call) {
    const result = await call;
    for (let seen: unknown; seen !== work; ) {
      seen = work;
      await work;
      await relay.engine.idle();
      await relay.hosts.dispatcher.idle();
    }
    return result;
  }

  const as =
    (caller) =>
    (operation, input = {}, more = {}) =>
      settled(relay.call(operation, input, { ...caller, ...more }));
  const hub = {
    get relay() {
      return relay;
    },
    db: store.db,
    clock,
    host,
    effects,
    results,
    async restart() {
      await relay.stop();
      await start();
    },
    /** All that was written to the manager's chat. */
    get chat() {
      return effects.flatMap(({ input }) => (input.sessionID === "ses_manager" ? input.letter : []));
    },
    /** Another OpenCode opens in the project, and answers from here on. */
    connect: (identity) => settled(connect(identity)),
    async wait(ms) {
      clock.advance(ms);
      // A timer is read from the store before it fires.
      for (const _ of [1, 2, 3]) await settled(relay.engine.transact(async () => {}));
    },
    /** Makes an actor's snapshot unreadable, until the test is over. */
    async damage(id) {
      const { snapshot } = await store.db.actor.findUnique({ where: { id } });
      fixes.push(() => store.db.actor.update({ where: { id }, data: { snapshot } }));
      await store.db.actor.update({ where: { id }, data: { snapshot: "{" } });
      await hub.restart();
    },
    report: (event) => settled(report(event)),
    user: as({ as: "person" }),
    model: (sessionID) => as({ as: "model", sessionID }),
    manager: as({ as: "model", sessionID: "ses_manager" }),
    create: (settings, request) =>
      as({ as: "host", hostId: "host" })("run_create", runRequest(settings, request)),
    turnOf: (alias, runId = "run-1") => turns.get(`${runId}.${alias}`)?.input,
    ends(alias, outcome, runId = "run-1") {
      const turn = turns.get(`${runId}.${alias}`);
      turns.delete(`${runId}.${alias}`);
      return settled(answer(turn, { outcome, usage: { cost: 0.012345, tokens: 23_456 } }));
    },
    says: (alias, text, runId) => hub.ends(alias, { kind: "finished", text }, runId),
  };

  async function start() {
    relay = createRelay({ store, clock, log, isAlive: () => true, connectCluster });
    await relay.start();
    await connect({ id: hostId });
  }

  function connect(identity) {
    hostId = identity.id;
    return relay.hosts.connect({ project: "/project", pid: 1, adopts: true, ...identity }, (effect) => {
      if (!effect.again || effect.halted) work = work.then(() => execute(effect));
    });
  }

  await start();
  onTestFinished(async () => {
    for (const fix of fixes) await fix();
    const { faults } = await hub.user("journal_verify");
    await relay.stop();
    await store.close();
    expect([...faults, ...errors]).toEqual([]);
  });
  return hub;
}

/** A hub whose one run has just given its implementer the step. */
export async function startImplementing(settings) {
  const hub = await startHub();
  await hub.create(settings);
  await hub.says("planner", PLAN);
  return hub;
}

export function expectRefusal(call, code, words) {
  return expect(call).rejects.toMatchObject({ code, message: expect.stringMatching(words) });
}

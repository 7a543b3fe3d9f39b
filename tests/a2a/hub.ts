import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { a2a } from "../../src/a2a/a2a.ts";
import { systemClock } from "../../src/contract/clock.ts";
import { Settings } from "../../src/contract/settings/schema.ts";
import { createRelay } from "../../src/relay/relay.ts";
import { createServer } from "../../src/relay/server/server.ts";
import { openStore } from "../../src/relay/store/store.ts";
import { Host } from "../machines/host.ts";
import { runRequest } from "../machines/samples.ts";
import { eventually } from "../rig/eventually.ts";
import { peerOf, stateOf } from "./peer.ts";

const noDns = async () => Promise.reject(new Error("Tests ask no DNS server."));

/** A real hub on loopback, in memory. `restart` gives a new one on the same store. */
export async function startHub({
  settings = {},
  resolve = noDns,
  clock = systemClock,
  project = "/code/shop",
} = {}) {
  const store = await openStore(":memory:");
  const errors = [];
  const log = pino({ level: "error" }, { write: (line) => errors.push(line) });
  let hosts = 0;
  const hub = { token: "owners-token", db: store.db, errors, url: "", relay: undefined, app: undefined };

  async function start() {
    hub.relay = createRelay({ store, clock, log, isAlive: () => true });
    hub.app = await createServer({ ...hub, stop() {} }, log);
    await hub.app.register(a2a, { ...hub, settings: Settings.parse(settings), resolve });
    await hub.relay.start();
    hub.url = await hub.app.listen({ host: "127.0.0.1", port: 0 });
  }

  async function stop() {
    await hub.app.close();
    await hub.relay.stop();
  }

  const user = (name, input = {}) => hub.relay.call(name, input, { as: "person" });
  const openProject = (path = project, ticket = undefined) =>
    connectHost(hub, `host-${++hosts}`, path, ticket);

  await start();
  onTestFinished(async () => {
    await stop();
    expect((await user("journal_verify")).faults).toEqual([]);
    await store.close();
    expect(errors).toEqual([]);
  });

  return Object.assign(hub, {
    user,
    openProject,
    host: project && (await openProject()),
    peer: (binding, headers) => peerOf(hub, binding, headers),
    named: async (name, binding) =>
      peerOf({ url: hub.url, ...(await user("token_issue", { name })) }, binding),
    restart: () => stop().then(start),
  });
}

/** A fake host. It does all that it is asked at once, except the turns that `holds` picks, which the test plays. */
async function connectHost(hub, id, project, ticket) {
  const model = new Host();
  const held = [];
  let reported = 0;
  let sessions = 0;

  function report(...events) {
    reported += events.length;
    return hub.relay.call(
      "host_report",
      { first: reported - events.length, facts: events },
      { as: "host", hostId: id },
    );
  }

  const host = {
    report,
    model,
    effects: [],
    /** A prompt's content to whether its turn is left for `nextTurn`. */
    holds: ({ kind }) => kind === "task",
    /** By effect type, instead of the usual result. What throws is reported as a failure. */
    results: {},
    runSettings: {},
    runFields: {},
    nextTurn: () => eventually(() => held.shift(), { what: "a turn" }),
    answerAtOnce() {
      host.holds = () => false;
    },
    halted: () => host.effects.filter(({ halted }) => halted).map(({ key }) => key),
    count: (type) => host.effects.filter((effect) => effect.type === type && !effect.halted).length,
    close: () => report({ type: "host.leaving" }),
    userOpens: (sessionID) => report({ type: "session.opened", sessionID }),
  };

  const usual = {
    "session.open": () => ({ sessionID: `ses_${id}_${++sessions}` }),
    "session.create": () => ({ sessionID: `ses_${id}_worker_${++sessions}` }),
    async "run.launch"({ runId, task, origin, follows, patchOnly, queue, landing }) {
      const managerSessionID = `ses_manager_${runId}`;
      const request = runRequest(
        { ...host.runSettings, patchOnly },
        {
          follows,
          queue,
          landing,
          runId,
          task,
          origin,
          managerSessionID,
          project,
          root: project,
          ...host.runFields,
        },
      );
      await hub.relay.call("run_create", request, { as: "host", hostId: id });
      return { runId, managerSessionID };
    },
  };

  async function execute(effect) {
    const { key, type, input, halted } = effect;
    function done(result) {
      model.finished(effect, result);
      return report({ type: "effect.done", key, effect: type, result });
    }
    if (halted) return type === "session.prompt" && done({ outcome: { kind: "withdrawn" } });
    if (type === "session.prompt" && host.holds(input.letter.content)) {
      const progress = (each) => report({ type: "turn.news", key, news: each });
      return held.push({
        key,
        sessionID: input.sessionID,
        content: input.letter.content,
        progress,
        start: () => progress({ kind: "started", agent: "build", model: "acme/big" }),
        write: (offset, text) => progress({ kind: "text", offset, text }),
        end: (outcome) => done({ outcome }),
        finish: (text) => done({ outcome: { kind: "finished", text } }),
      });
    }
    const give = host.results[type] ?? usual[type] ?? (() => model.resultOf(effect));
    return Promise.resolve()
      .then(() => give(input, usual[type] ?? (() => model.resultOf(effect))))
      .then(done, ({ message: reason, code }) => report({ type: "effect.failed", key, reason, code }));
  }

  await hub.relay.hosts.connect({ id, project, pid: 1, adopts: !ticket, ticket }, (effect) => {
    host.effects.push(effect);
    // The test may be over, and the store closed.
    setImmediate(() => execute(effect).catch(() => {}));
  });
  return host;
}

/** Resolves with the task once it has that state. */
export function reaches(peer, task, state) {
  const look = async () => {
    const now = await peer.get(task);
    expect(stateOf(now)).toBe(state);
    return now;
  };
  return eventually(look, { what: `the task to be ${state}` });
}

import { expect, onTestFinished } from "vitest";
import { systemClock } from "../../../src/contract/clock.ts";
import { mailPrompt } from "../../../src/host/prompts/mail.ts";
import { createRelay } from "../../../src/relay/relay.ts";
import { openStore } from "../../../src/relay/store/store.ts";

/** A hub in memory with one fake host, whose sessions take every prompt at once unless they are `busy`. */
export async function startHub() {
  const store = await openStore(":memory:");
  const errors = [];
  const log = { error: (details) => errors.push(details) };
  const relay = createRelay({ store, clock: systemClock, log, isAlive: () => true });
  await relay.start();

  const busy = new Set<string>();
  /** Prompts that the host has not answered, by session, and all other effects. */
  const open = new Map();
  const effects = [];
  const turns = [];
  let hostId = "";
  let reported = 0;
  let work: Promise<unknown> = Promise.resolve();

  function report(...events) {
    reported += events.length;
    return relay.call(
      "host_report",
      { first: reported - events.length, facts: events },
      { as: "host", hostId },
    );
  }

  async function take({ key, type, input }) {
    if (type !== "session.prompt") return effects.push({ key, type, input });
    const { sessionID, letter } = input;
    open.set(sessionID, { key, letter });
    if (busy.has(sessionID)) return report({ type: "turn.news", key, news: { kind: "occupied" } });
    const { content } = letter;
    const prompt =
      content.kind === "mail" &&
      (await mailPrompt(content, { sessionID, call: relay.call, hostId, prefix: "relay_" }));
    turns.push({ sessionID, letter, text: (prompt || content).text });
    await report({ type: "turn.news", key, news: { kind: "started" } });
    if (!letter.wakes) await answer(sessionID, { kind: "finished", text: "" });
  }

  function answer(sessionID, outcome) {
    const { key } = open.get(sessionID);
    open.delete(sessionID);
    return report({ type: "effect.done", key, effect: "session.prompt", result: { outcome } });
  }

  async function settle() {
    for (let seen: unknown; seen !== work; ) {
      seen = work;
      await work;
      await relay.engine.idle();
      await relay.hosts.dispatcher.idle();
    }
  }

  function connect(id: string, pid = 1) {
    hostId = id;
    return relay.hosts.connect({ id, project: "/project", pid, adopts: true }, (dispatch) => {
      work = work.then(() => take(dispatch));
    });
  }

  onTestFinished(async () => {
    await settle();
    await relay.stop();
    await store.close();
    expect(errors).toEqual([]);
  });

  const settled = async (result) => {
    const value = await result;
    await settle();
    return value;
  };
  const session =
    (name: string) =>
    (operation, input = {}, caller = {}) =>
      settled(relay.call(operation, input, { as: "model", sessionID: `ses_${name}`, hostId, ...caller }));
  const user = (operation, input = {}) => settled(relay.call(operation, input, { as: "person" }));

  await connect("host");
  return {
    relay,
    effects,
    connect,
    session,
    user,
    settle,
    report: (...events) => settled(report(...events)),
    turnsOf: (name: string) => turns.filter(({ sessionID }) => sessionID === `ses_${name}`),
    occupy: (name: string) => busy.add(`ses_${name}`),
    /** Ends the turn that the session is in, its own or the relay's. */
    endTurn(name: string, outcome?: object) {
      const wasBusy = busy.delete(`ses_${name}`);
      const usual = wasBusy ? { kind: "deferred" } : { kind: "finished", text: "" };
      return settled(answer(`ses_${name}`, outcome ?? usual));
    },
    audit: async (roomCode: string) => (await user("journal_events", { id: roomCode })).events,
    /** The first name creates the room, and each name is also the member's alias. */
    async room(kind: string, owner: string, ...others: string[]) {
      const { roomCode } = await session(owner)("room_create", { kind, alias: owner });
      for (const alias of others) await session(alias)("room_join", { roomCode, alias });
      return roomCode;
    },
  };
}

export const refusal = (code: string, words: string | RegExp = "") => ({
  code,
  message: typeof words === "string" ? expect.stringContaining(words) : expect.stringMatching(words),
});

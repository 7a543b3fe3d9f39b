import { dotted } from "../../src/contract/states.ts";
import { actorOfKey } from "../../src/machines/commands.ts";
import { inboxId } from "../../src/machines/inbox/inbox.ts";
import { adviceFor } from "../../src/relay/runs/view/advice.ts";
import { Actors } from "./actors.ts";
import { Host } from "./host.ts";
import { Invariants } from "./invariants.ts";
import { DONE, failure, PLAN, runRequest } from "./samples.ts";

export const RUN = "run-1";
export const MANAGER = "ses_manager";

export const isWork = ({ type, input }) => type === "session.prompt" && input.letter.content.kind === "work";

/**
 * One run with its workers, inboxes and host. The invariants are checked after every event. The host answers
 * at once, but for workers' turns and the types of effect that are `slow`: those are the test's to answer.
 */
export class World {
  actors = new Actors();
  host = new Host();
  trail = [];
  #invariants = new Invariants(this);
  #scripted = [];

  constructor({ slow = [], failing = [], tests, after, results = [], request = {}, ...settings } = {}) {
    this.slow = slow;
    if (after) {
      this.host.edits = after.host.edits;
      this.#invariants.inherit(after.#invariants);
    }
    this.#scripted = [...results];
    Object.assign(this.host, { failing, failingInProject: failing, tests });
    const { runId: id, ...input } = runRequest(settings, request);
    this.actors.spawn("run", id, { id, roomCode: "123456", cooldowns: {}, ...input });
    this.#invariants.check({ before: this.run, event: { type: "run.created" }, changed: true });
    this.#serve();
  }

  get run() {
    return this.actors.snapshots.get(RUN).context;
  }

  get state() {
    return dotted(this.actors.snapshots.get(RUN).value);
  }

  get advice() {
    return adviceFor(this.run);
  }

  get attention() {
    return this.advice.attentionItems;
  }

  get pending() {
    return [...this.actors.outbox.values()];
  }

  /** All that was written to the manager's chat, but for the plans. */
  get chat() {
    return this.wholeChat.filter(({ content }) => !content.text.startsWith(`${RUN} has a plan`));
  }

  get wholeChat() {
    return this.asked("session.prompt").flatMap(({ sessionID, letter }) =>
      sessionID === MANAGER ? [letter] : [],
    );
  }

  get report() {
    return this.chat.at(-1).content.text;
  }

  /** The aliases of the workers that have a prompt to answer. */
  get atWork() {
    return this.run.members.map(({ alias }) => alias).filter((alias) => this.turnOf(alias));
  }

  /** The inputs of all effects of a type so far. */
  asked(type) {
    return this.actors.effects.filter((effect) => effect.type === type).map(({ input }) => input);
  }

  worker(alias) {
    return this.actors.snapshots.get(`${RUN}.${alias}`).context;
  }

  stateOf(alias) {
    return dotted(this.actors.snapshots.get(`${RUN}.${alias}`).value);
  }

  turnOf(alias) {
    return this.pending.find(
      (effect) => isWork(effect) && effect.input.letter.sender.id === `${RUN}.${alias}`,
    );
  }

  /** What the worker's open prompt says, and the model that it is for. */
  promptOf(alias) {
    const letter = this.turnOf(alias)?.input.letter;
    return letter && { ...letter.content, ...letter.as };
  }

  send(id, event) {
    this.trail.push(`${id} ${JSON.stringify(event).slice(0, 200)}`);
    const before = this.run;
    const changed = this.actors.send(id, event);
    this.#invariants.check({ before, event, changed });
    this.#serve();
    return changed;
  }

  /** Has the host give these results, in order, the next times that it is asked for this type of effect. */
  willAnswer(type, ...results) {
    this.#scripted.push(...results.map((result) => [type, result]));
  }

  /** Takes a pending effect, or its type. An error as the result fails it. */
  answer(which, given) {
    const effect = which.key ? which : this.pending.find(({ type }) => type === which);
    const { key, type } = effect;
    const result = given ?? this.host.resultOf(effect);
    this.actors.outbox.delete(key);
    if (type === "toast.show") return false;
    if (result instanceof Error)
      return this.send(actorOfKey(key), { type: "effect.failed", key, reason: result.message });
    this.host.finished(effect, result);
    this.#invariants.witness(effect, result);
    return this.send(actorOfKey(key), { type: `${type}.done`, key, result });
  }

  /** Takes an alias or a pending prompt, and starts the turn if need be. */
  progress(whose, news = { kind: "started" }) {
    const turn = whose.key ? whose : this.turnOf(whose);
    if (!turn) throw new Error(`${whose} has no prompt. The run is in ${this.state}.`);
    const tell = (each) => this.send(actorOfKey(turn.key), { type: "turn.news", key: turn.key, news: each });
    if (!turn.started && news.kind !== "occupied") {
      this.host.began(turn);
      tell({ kind: "started" });
    }
    if (news.kind !== "started") tell(news);
    return turn;
  }

  ends(whose, outcome, usage) {
    return this.answer(this.progress(whose), { outcome, usage });
  }

  says(whose, text, usage) {
    return this.ends(whose, { kind: "finished", text }, usage);
  }

  fails(whose, kind, resetInMs) {
    return this.ends(whose, {
      kind: "failed",
      failure: failure(kind, resetInMs && this.actors.now + resetInMs),
    });
  }

  /** False if it is refused. */
  intervene(action, details = {}) {
    return this.send(RUN, { type: `intervene.${action}`, by: "person", ...details });
  }

  tellInbox(sessionID, event) {
    this.actors.spawn("inbox", inboxId(sessionID), { sessionID });
    return this.send(inboxId(sessionID), event);
  }

  deleteSession(alias) {
    const { sessionID } = this.worker(alias);
    const turn = this.pending.find(({ input }) => input.sessionID === sessionID);
    this.actors.outbox.delete(turn?.key);
    this.tellInbox(sessionID, { type: "session.deleted" });
    this.send(`${RUN}.${alias}`, { type: "session.deleted", sessionID });
  }

  /** While the machine sleeps no timer fires. */
  wait(ms, { asleep = false } = {}) {
    const { actors } = this;
    const until = actors.now + ms;
    if (asleep) actors.now = until;
    for (;;) {
      const [name, timer] = [...actors.timers].sort(([, a], [, b]) => a.dueAt - b.dueAt)[0] ?? [];
      if (!timer || timer.dueAt > until) break;
      actors.now = Math.max(actors.now, timer.dueAt);
      actors.timers.delete(name);
      this.send(timer.id, timer.event);
    }
    actors.now = until;
  }

  #serve() {
    const isAnsweredAtOnce = (effect) =>
      (isWork(effect) ? effect.halted : true) && !this.slow.includes(effect.type);
    const effect = this.pending.find(isAnsweredAtOnce);
    if (!effect) return;
    const index = this.#scripted.findIndex(([type]) => type === effect.type);
    const scripted = index < 0 ? undefined : this.#scripted.splice(index, 1)[0][1];
    this.answer(effect, isWork(effect) ? { outcome: { kind: "withdrawn" } } : scripted);
    this.#serve();
  }
}

/** A run whose implementer has just been given its step. */
export function implementing({ plan = PLAN, ...options } = {}) {
  const world = new World(options);
  world.says("planner", plan);
  return world;
}

/** A run whose check fails from the start, and whose planner was asked about that and did not take it on. */
export function startingFromRed(options) {
  const world = implementing({ failing: ["npm test"], ...options });
  world.says("planner", PLAN);
  return world;
}

/** A run whose reviewer has just been given the change. */
export function reviewing(options) {
  const world = implementing(options);
  world.says("implementer", DONE);
  return world;
}

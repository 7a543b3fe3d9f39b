import { expect } from "vitest";
import { createActor, createMachine } from "xstate";
import { dotted } from "../../../src/contract/states.ts";
import { isTerminal } from "../../../src/contract/tasks.ts";
import { inboxId } from "../../../src/machines/inbox/inbox.ts";
import { randomOf } from "../../simulation/random.ts";
import { Actors } from "../actors.ts";
import { failure, PERMISSION } from "../samples.ts";

const [TASK, RUN, SESSION] = ["task-1", "run-1", "ses_1"];
const INBOX = inboxId(SESSION);

const message = { messageId: "m", role: "user", parts: [{ text: "Hi" }] };

const turnProgress = [
  ...["occupied", "started", "active"].map((kind) => ({ kind })),
  ...[0, 2, 3].map((offset) => ({ kind: "text", offset, text: "abc" })),
  ...[1000, 100_000].map((waitMs) => ({ kind: "retrying", failure: failure("overloaded"), waitMs })),
  PERMISSION,
  { ...PERMISSION, on: "question" },
];
const outcomes = [
  ...["abcd", "x", ""].map((text) => ({ kind: "finished", text })),
  ...["interrupted", "interrupted", "deferred", "refused"].map((kind) => ({ kind })),
  ...["typed", "aborted"].map((how) => ({ kind: "taken_over", how })),
  { kind: "failed", failure: failure("auth") },
];
const phases = ["working", "reviewing", "asking", "awaitingPerson", "held"];
const endings = ["accepted", "failed", "canceled"];

const statusesOfState = {
  ready: ["submitted", "working"],
  progress: ["working"],
  blocker: ["input-required", "auth-required"],
  paused: ["input-required"],
  done: ["completed"],
  "final-acceptance-pass": ["completed"],
};

/** All that a task can do to its run. */
const runModel = createMachine({
  initial: "going",
  states: { going: { on: { "intervene.cancel": "canceled", end: "ended" } }, canceled: {}, ended: {} },
});

/** A task with a real inbox and a model of a run. Its caller, its host and a user act at random. */
export class TaskWalk {
  actors = new Actors();
  trail = [];
  #random;
  #subscriber;

  constructor(seed, skill) {
    this.#random = randomOf(`task ${skill} ${seed}`);
    const opening = skill === "team" ? "own" : this.#random.pick(["own", "shared", "none"]);
    const hostAway = this.#random.chance(0.2);
    this.actors.spawn("inbox", INBOX, { sessionID: SESSION });
    this.actors.spawn("task", TASK, {
      id: TASK,
      skill,
      message,
      hostAway,
      sessionID: opening === "none" ? SESSION : null,
      sharesOpening: opening === "shared",
      runId: skill === "team" ? RUN : null,
    });
    this.#subscriber = { status: this.task.status, texts: {} };
  }

  get snapshot() {
    return this.actors.snapshots.get(TASK);
  }

  get task() {
    return this.snapshot.context;
  }

  /** The state of the run, once there is one. */
  get run() {
    return this.actors.snapshots.get(RUN)?.value;
  }

  /** The effects that wait for the host. */
  get pending() {
    return [...this.actors.outbox.values()].filter(({ type }) => type !== "webhook.post");
  }

  step() {
    const { pick, chance } = this.#random;
    if (chance(0.2)) this.#send(TASK, pick(this.#fromCallerOrHub()));
    else if (this.task.skill === "team") this.#stepOfTeam();
    else this.#stepOfSession();
    this.#checkInvariants();
  }

  /** Everyone does what the task waits for, until nothing is left to do. */
  cooperate() {
    for (let steps = 0; steps < 20; steps++) {
      const [effect] = this.pending;
      if (effect?.type === "session.open") this.#answer(effect, { sessionID: SESSION });
      else if (effect?.type === "run.launch") this.#launch(effect);
      else if (effect) this.#answer(effect, { outcome: outcomes[0] });
      else if (this.snapshot.hasTag("over")) return;
      else if (this.run) this.#endRun("accepted");
      else if (this.task.awaitsSession) this.#send(TASK, { type: "session.shared", sessionID: SESSION });
      else if (this.snapshot.matches("paused")) this.#send(INBOX, { type: "resume" });
      else this.#send(TASK, { type: "message", message });
      this.#checkInvariants();
    }
  }

  #fromCallerOrHub() {
    // The hub refuses a message for a team that has not started.
    const messages = this.task.skill === "team" && !this.task.run ? [] : ["message", "message", "message"];
    return [
      ...messages.map((type) => ({ type, message })),
      ...["cancel", "host.lost", "host.adopted"].map((type) => ({ type })),
      ...["webhook.set", "webhook.deleted"].map((type) => ({ type, webhookId: "hook" })),
    ];
  }

  #stepOfSession() {
    const { pick, chance } = this.#random;
    const effect = pick(this.pending);
    if (this.task.sharesOpening && this.task.awaitsSession)
      this.#send(TASK, { type: "session.shared", sessionID: chance(0.8) ? SESSION : null });
    else if (effect?.type === "session.open")
      chance(0.8) ? this.#answer(effect, { sessionID: SESSION }) : this.#fail(effect);
    else if (chance(0.2)) this.#send(INBOX, pick([{ type: "pause", reason: "Wait." }, { type: "resume" }]));
    else if (chance(effect ? 0.03 : 0.2))
      for (const id of [INBOX, TASK]) this.#send(id, { type: "session.deleted" });
    else if (effect && chance(0.7))
      this.#send(INBOX, { type: "turn.news", key: effect.key, news: pick(turnProgress) });
    else if (effect) this.#answer(effect, { outcome: pick(outcomes) });
  }

  #stepOfTeam() {
    const { pick, chance } = this.#random;
    const [launch] = this.pending;
    if (launch && chance(0.3)) this.#fail(launch, pick(["FORBIDDEN", undefined]));
    // A launch that was halted, or that the host reported as failed, may have got through all the same.
    else if (!this.run) this.#launch(launch);
    else if (this.run !== "going") return;
    else if (chance(0.1)) this.#endRun(pick(endings));
    else if (chance(0.2)) this.#send(TASK, { type: "run.asked", alias: "planner", text: "Which?" });
    else this.#reportRun(pick(phases));
  }

  #launch(effect) {
    this.actors.snapshots.set(RUN, createActor(runModel).getSnapshot());
    this.#send(TASK, { type: "run.launched" });
    if (this.run === "going") this.#reportRun("working");
    if (effect) this.#answer(effect, { runId: RUN, managerSessionID: SESSION });
  }

  #endRun(phase) {
    this.actors.send(RUN, { type: "end" });
    this.#reportRun(phase);
  }

  #reportRun(phase) {
    const atWork = this.#random.pick([["planner"], []]);
    this.#send(TASK, {
      type: "run.changed",
      news: { phase, text: phase, managerSessionID: SESSION, atWork },
    });
  }

  #answer({ key, type }, result) {
    this.#settle({ type: `${type}.done`, key, result });
  }

  #fail({ key }, code) {
    this.#settle({ type: "effect.failed", key, reason: "No.", code });
  }

  #settle(event) {
    this.actors.outbox.delete(event.key);
    this.#send(event.key.startsWith(TASK) ? TASK : INBOX, event);
  }

  #send(id, event) {
    this.trail.push(`${id} ${JSON.stringify(event)}`);
    const runBefore = this.run;
    this.actors.send(id, event);
    if (runBefore === "going" && this.run === "canceled") this.#reportRun("canceled");
  }

  #checkInvariants() {
    const { status, artifacts } = this.task;
    const [state] = dotted(this.snapshot.value).split(".");
    expect(this.#hearUpdates(), "A subscriber knows what the task does").toEqual({
      status,
      texts: Object.fromEntries(artifacts.map(({ artifactId, part }) => [artifactId, part.text])),
    });
    expect(statusesOfState[state] ?? [state], "The status fits the state").toContain(status.state);
    expect(this.snapshot.hasTag("over")).toBe(isTerminal(status.state));
    if (!isTerminal(status.state)) return;
    const turns = this.pending.filter(({ type, halted }) => type === "session.prompt" && !halted);
    const { queue } = this.actors.snapshots.get(INBOX).context;
    expect([...turns, ...queue], "No prompt outlives its task").toEqual([]);
    expect(this.run, "No run outlives its task").not.toBe("going");
  }

  #hearUpdates() {
    const subscriber = this.#subscriber;
    for (const { note, data } of this.actors.notes.splice(0)) {
      if (note !== "task.status" && note !== "task.artifact") continue;
      expect(isTerminal(subscriber.status.state), "No update follows the last status").toBe(false);
      if (note === "task.status") subscriber.status = data.status;
      else {
        const { artifactId, part } = data.artifact;
        subscriber.texts[artifactId] = (data.append ? subscriber.texts[artifactId] : "") + part.text;
      }
    }
    return subscriber;
  }
}

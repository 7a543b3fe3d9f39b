import fc from "fast-check";
import { expect, it } from "vitest";
import { initialTransition, transition } from "xstate";
import { dotted } from "../../../src/contract/states.ts";
import { isTerminal } from "../../../src/contract/tasks.ts";
import { taskChart } from "../../../src/machines/task/chart.ts";
import { failure, PERMISSION } from "../samples.ts";

const message = { messageId: "m", role: "user", parts: [{ text: "Hi" }] };
const opening = { key: "task-1#1" };

const news = [
  ...["occupied", "started", "active"].map((kind) => ({ kind })),
  ...[0, 2, 3].map((offset) => ({ kind: "text", offset, text: "abc" })),
  ...[1000, 100_000].map((waitMs) => ({ kind: "retrying", failure: failure("overloaded"), waitMs })),
  PERMISSION,
  { ...PERMISSION, on: "question" },
];
const outcomes = [
  ...["abcd", "x", ""].map((text) => ({ kind: "finished", text })),
  ...["interrupted", "interrupted", "taken_over", "taken_over", "refused"].map((kind) => ({ kind })),
  { kind: "failed", failure: failure("auth") },
];
const phases = ["working", "reviewing", "asking", "awaitingPerson", "held", "accepted", "failed", "canceled"];

const either = ["message", "message", "cancel", "host.lost", "host.adopted"].map((type) => ({
  type,
  message,
}));
const events = {
  session: [
    ...either,
    ...Array(4).fill({ type: "session.open.done", ...opening, result: { sessionID: "ses_1" } }),
    ...news.map((each) => ({ type: "turn.news", news: each })),
    ...outcomes.map((outcome) => ({ type: "turn.ended", outcome })),
    ...["delivery.paused", "delivery.resumed", "session.deleted"].map((type) => ({ type })),
  ],
  team: [
    ...either.slice(2),
    { type: "effect.failed", ...opening, code: "FORBIDDEN" },
    ...phases.map((phase) => ({
      type: "run.changed",
      news: { phase, text: phase, managerSessionID: "ses_1", atWork: ["planner"] },
    })),
  ],
};

const statusesOfState = {
  ready: ["submitted", "working"],
  progress: ["working"],
  blocker: ["input-required", "auth-required"],
  paused: ["input-required"],
  done: ["completed"],
  "final-acceptance-pass": ["completed"],
};

/** What a subscriber makes of the updates. */
function hear(subscriber, actions) {
  for (const { note, data } of actions.map(({ params }) => params?.event ?? {})) {
    if (note === "task.status" || note === "task.artifact")
      expect(isTerminal(subscriber.status.state)).toBe(false);
    if (note === "task.status") subscriber.status = data.status;
    if (note !== "task.artifact") continue;
    const { artifactId, part } = data.artifact;
    subscriber.texts[artifactId] = (data.append ? subscriber.texts[artifactId] : "") + part.text;
  }
}

it.each(["session", "team"])(
  "whatever happens to a %s's task, a subscriber knows what the task does, and its status fits its state",
  (skill) => {
    const seen = new Set();
    const walk = fc.array(fc.tuple(fc.constantFrom(...events[skill]), fc.nat(5)), {
      maxLength: 25,
      size: "max",
    });
    fc.assert(
      fc.property(walk, (steps) => {
        const input = {
          id: "task-1",
          skill,
          message,
          sessionID: null,
          runId: skill === "team" ? "run-1" : null,
          at: 0,
        };
        let [snapshot] = initialTransition(taskChart, input);
        const subscriber = { status: snapshot.context.status, texts: {} };
        for (const [event, luck] of steps) {
          const generation = snapshot.context.generation - (luck === 0 ? 1 : 0);
          // An inbox says nothing of a turn while its prompt is held back.
          if (snapshot.matches("paused") && event.type === "turn.news") continue;
          const [next, actions] = transition(taskChart, snapshot, { ...event, generation, at: 1 });
          snapshot = next;
          hear(subscriber, actions);

          const { status, artifacts } = snapshot.context;
          const [state] = dotted(snapshot.value).split(".");
          seen.add(state);
          expect(subscriber).toEqual({
            status,
            texts: Object.fromEntries(artifacts.map(({ artifactId, part }) => [artifactId, part.text])),
          });
          expect(statusesOfState[state] ?? [state]).toContain(status.state);
          expect(snapshot.hasTag("over")).toBe(isTerminal(status.state));
        }
      }),
      { seed: 5, numRuns: 200 },
    );
    expect(seen.size).toBe(skill === "team" ? 8 : 7);
  },
);

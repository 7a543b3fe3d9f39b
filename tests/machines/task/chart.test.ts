import { expect, test } from "vitest";
import { taskChart } from "../../../src/machines/task/chart.ts";
import { transitionsNotTaken } from "../actors.ts";
import { TaskWalk } from "./walk.ts";

/** Raise it to search further than the suite has time for. */
const WALKS = Number(process.env.WALKS ?? 200);

test.each(["session", "team"])(
  "wherever a random walk leaves a %s's task, every invariant has held and a cooperative world ends it",
  (skill) => {
    for (let seed = 1; seed <= WALKS; seed++) {
      const walk = new TaskWalk(seed, skill);
      try {
        for (let steps = 2 + (seed % 10) * 2; steps > 0; steps--) walk.step();
        walk.cooperate();
        expect([walk.snapshot.hasTag("over"), walk.pending]).toEqual([true, []]);
      } catch (error) {
        error.message += `\nWalk ${seed}, after:\n${walk.trail.slice(-15).join("\n")}`;
        throw error;
      }
    }
  },
  600_000,
);

test("a session's task is prompted with a bound on its requests and on its provider's silence", () => {
  const walks = Array.from({ length: 20 }, (_, seed) => new TaskWalk(seed, "session"));
  const prompt = walks.flatMap(({ pending }) => pending).find(({ type }) => type === "session.prompt");

  expect(prompt.input.letter).toMatchObject({ maxRequests: 1000, quietAfterMs: 3_600_000 });
});

// Last, since it judges the tests above.
test("the task chart has no transition that was not taken", () => {
  expect(transitionsNotTaken(taskChart)).toEqual([]);
});

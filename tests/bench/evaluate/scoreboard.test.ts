import { expect, test } from "vitest";
import { scoreboard } from "../../../bench/evaluate/scoreboard.ts";

test("a task is solved only by a right change that was accepted, and every attempt adds to cost and time", () => {
  const attempts = (count: number, fields: object) =>
    Array(count).fill({ solver: "team", tree: "t", usage: { cost: 0.1, tokens: 100 }, ms: 2000, ...fields });

  const rows = scoreboard([
    ...attempts(1, { accepted: true, isRight: true }),
    ...attempts(2, { accepted: true, isRight: false }),
    ...attempts(3, { accepted: false, isRight: true }),
    ...attempts(4, { accepted: false, isRight: false }),
    ...attempts(1, { solver: "plain agent", tree: undefined, usage: { cost: 0, tokens: 7 } }),
  ]);

  expect(rows).toEqual([
    "             solved   wrong accepted  right refused  cost                 time",
    "team         1 of 10  2               3              $1.00, 1,000 tokens  20 s",
    "plain agent  0 of 1   0               0              7 tokens             2 s",
  ]);
});

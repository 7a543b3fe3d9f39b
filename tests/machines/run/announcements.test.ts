import { expect, test } from "vitest";
import { ACCEPT, BLOCKER } from "../samples.ts";
import { implementing, reviewing } from "../world.ts";

test("a manager that a question wakes gets eight requests to answer it", () => {
  const world = implementing();
  world.says("implementer", BLOCKER);
  expect(world.chat.filter(({ wakes }) => wakes)).toMatchObject([
    { content: { kind: "question" }, maxRequests: 8 },
  ]);
});

test("a manager that the report wakes goes on for as long as it needs", () => {
  const world = reviewing({ request: { origin: "tool" } });
  world.says("reviewer", ACCEPT);
  expect(world.chat.at(-1)).toEqual({
    content: { kind: "notice", text: expect.stringContaining("was accepted") },
    wakes: true,
    guarded: false,
  });
});

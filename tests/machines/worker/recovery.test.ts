import { expect, test } from "vitest";
import { DONE, failure, HOUR, MINUTE, SECOND } from "../samples.ts";
import { implementing } from "../world.ts";

const models = ["acme/big", "other/small"];
const modelAtWork = (world, alias = "implementer") => world.promptOf(alias)?.model;

test("a usage limit that arrives as a retry status stops the turn, and falls back in the same session", () => {
  const world = implementing({ models });
  const limit = failure("quota_limited", world.actors.now + 4 * HOUR);
  const old = world.progress("implementer", { kind: "retrying", failure: limit, waitMs: 4 * HOUR });

  expect(old.halted).toBe(true);
  expect(world.turnOf("implementer").input).toMatchObject({ sessionID: old.input.sessionID });
  expect(modelAtWork(world)).toBe("other/small");
  expect(world.asked("toast.show")[0].message).toMatch(
    /implementer.*usage limit.*acme\/big.*04:00 UTC.*other\/small/,
  );
  expect(world.chat).toMatchObject([{ wakes: false }]);
});

test("the next worker passes over a model that is cooling down", () => {
  const world = implementing({ models });
  world.fails("implementer", "quota_limited", HOUR);
  world.says("implementer", DONE);
  expect(modelAtWork(world, "reviewer")).toBe("other/small");
});

test("the first failure of a generation is its record, whatever its turn reports later", () => {
  const world = implementing({ slow: ["session.prompt"] });
  const turn = world.progress("implementer", {
    kind: "retrying",
    failure: failure("billing"),
    waitMs: SECOND,
  });
  world.fails(turn, "network");
  expect(world.actors.notes.filter(({ note }) => note === "agent.failed")).toMatchObject([
    { data: { agentId: "team-implementer", generation: 1, failureKind: "provider_billing", model: "big" } },
  ]);
});

test("with no fallback a worker is parked, through a pause too, and resumes at the reset", () => {
  const world = implementing();
  world.fails("implementer", "quota_limited", HOUR);
  expect(world.advice.policyDecisions).toMatchObject([{ mode: "observe" }]);
  world.wait(HOUR / 2);
  world.intervene("pause");
  world.intervene("resume");
  world.wait(HOUR / 2);
  expect(world.atWork).toEqual([]);
  world.wait(SECOND);
  expect(world.atWork).toEqual(["implementer"]);
});

test.each(["quota_limited", "rate_limited"])(
  "when every model is %s, the first to come back is used",
  (kind) => {
    const world = implementing({ models });
    world.fails("implementer", kind, 10 * MINUTE);
    world.fails("implementer", kind, HOUR);
    world.wait(10 * MINUTE + SECOND);
    expect(modelAtWork(world)).toBe("acme/big");
  },
);

test("a model that came back while its fallback worked is not kept waiting", () => {
  const world = implementing({ models });
  world.fails("implementer", "quota_limited", 10 * MINUTE);
  world.wait(20 * MINUTE);
  world.fails("implementer", "quota_limited", 4 * HOUR);
  world.wait(SECOND);
  expect(modelAtWork(world)).toBe("acme/big");
});

test("with no known reset the waits grow, and end with a user", () => {
  const world = implementing();
  const waits = [];
  for (
    world.fails("implementer", "quota_limited");
    world.attention[0].resumeAt;
    world.fails("implementer", "quota_limited")
  ) {
    const ms = Date.parse(world.attention[0].resumeAt) - world.actors.now;
    waits.push(Math.round(ms / MINUTE));
    world.wait(ms);
  }
  expect(waits).toEqual([1, 5, 15, 30, 60, 60, 120, 240]);
  expect(world.attention).toMatchObject([{ severity: "critical" }]);
});

test.each(["overloaded", "empty_reply"])(
  "%s is retried twice, with waits, before the fallback is used",
  (kind) => {
    const world = implementing({ models });
    const tried = [1, 2, 3].map(() => {
      world.fails("implementer", kind);
      world.wait(30 * SECOND);
      return modelAtWork(world);
    });
    expect(tried).toEqual(["acme/big", "acme/big", "other/small"]);
  },
);

test("a short retry is left to OpenCode, and alerts nobody", () => {
  const world = implementing({ models });
  const turn = world.progress("implementer", {
    kind: "retrying",
    failure: failure("rate_limited"),
    waitMs: 2 * SECOND,
  });
  expect([turn.halted, world.chat, world.asked("toast.show")]).toEqual([false, [], []]);
});

test.each(["auth", "billing", "invalid_request", "context_overflow", "model_unavailable", "unknown"])(
  "a failure of kind %s goes to the fallback at once, and the user is told",
  (kind) => {
    const world = implementing({ models });
    world.fails("implementer", kind);
    expect(modelAtWork(world)).toBe("other/small");
    expect(world.report).toMatch(/acme.big.*goes on with other.small/);
  },
);

test("when the fallback is out of credit, the worker waits for the first model's reset", () => {
  const world = implementing({ models });
  world.fails("implementer", "quota_limited", HOUR);
  world.fails("implementer", "billing");
  world.wait(HOUR);
  expect(world.atWork).toEqual([]);
  world.wait(SECOND);
  expect(modelAtWork(world)).toBe("acme/big");
});

test("a silent model is asked again at once with twice the patience, and then the fallback with the usual one", () => {
  const world = implementing({ models });
  const tried = [1, 2, 3].map(() => {
    world.fails("implementer", "no_response");
    world.wait(0);
    return [modelAtWork(world), world.turnOf("implementer").input.letter.silences];
  });
  expect(tried).toEqual([
    ["acme/big", 1],
    ["acme/big", 2],
    ["other/small", undefined],
  ]);
});

test("a model that stays cut off is asked twice for less, and the block names the output limit", () => {
  const world = implementing();
  for (const _ of [1, 2]) {
    world.fails("implementer", "output_limit");
    expect(world.promptOf("implementer").followUp).toEqual({ kind: "truncated" });
  }
  world.fails("implementer", "output_limit");
  expect(world.attention).toMatchObject([
    { severity: "critical", reason: expect.stringContaining("output limit") },
  ]);
});

test.each([
  ["auth", {}, "opencode auth login"],
  ["billing", {}, "Top up"],
  ["unknown", {}, "`retry`"],
  ["quota_limited", { onQuota: "ask" }, "`retry`"],
])("a failure of kind %s with %j asks a user, and sets no timer", (kind, settings, advice) => {
  const world = implementing(settings);
  world.fails("implementer", kind);
  expect(world.attention).toMatchObject([{ severity: "critical", advice: expect.stringContaining(advice) }]);
  world.wait(MINUTE);
  expect([world.atWork, world.actors.timers.size]).toEqual([[], 0]);
});

import { describe, expect, test } from "vitest";
import { actions } from "../../../src/contract/interventions.ts";
import { BLOCKER, DONE, HOUR, PERMISSION, PLAN, planOf, UNCHANGED } from "../samples.ts";
import { implementing, MANAGER, RUN, World } from "../world.ts";

const manager = { by: "manager" };
const implementer = { targetAlias: "implementer" };

function blocked(options) {
  const world = implementing(options);
  world.says("implementer", BLOCKER);
  return world;
}

describe("a worker", () => {
  test("wakes the manager with its blocker, and unblock delivers the answer", () => {
    const world = blocked();
    expect(world.chat).toMatchObject([
      { wakes: true, content: { kind: "question", text: "Which database?" } },
    ]);
    world.intervene("unblock", { ...manager, note: "SQLite." });
    expect(world.promptOf("implementer").notes).toEqual([{ from: "manager", text: "SQLite." }]);
    expect(world.promptOf("implementer").brief).toBeUndefined();
  });

  test("that is retried gets its brief again on the given model, and its old turn's DONE changes nothing", () => {
    const world = implementing({ slow: ["session.prompt"] });
    const old = world.progress("implementer");
    world.intervene("retry", { model: "other/small" });
    expect(old.halted).toBe(true);
    world.says(old, DONE, { cost: 1, tokens: 1 });
    expect(world.asked("lane.merge")).toEqual([]);
    expect(world.promptOf("implementer")).toMatchObject({
      model: "other/small",
      brief: { kind: "implement" },
    });
    expect(world.worker("implementer").reported.usage.cost).toBe(1);
  });

  test("that is retried before it was handed its work still gets the model and the note", () => {
    const world = implementing({ slow: ["lane.merge"] });
    world.says("implementer", DONE);
    world.intervene("pause");
    world.answer("lane.merge", UNCHANGED);
    world.intervene("retry", { ...implementer, model: "other/small", note: "Save the file." });
    world.intervene("resume");
    expect(world.promptOf("implementer")).toMatchObject({
      model: "other/small",
      notes: [{ text: "Save the file." }],
    });
  });

  test("that is replaced is fenced off, and its successor waits until its turn has ended", () => {
    const world = implementing({ slow: ["session.prompt"] });
    const old = world.progress("implementer");
    world.intervene("reassign");
    expect(world.turnOf("implementer-2")).toBeUndefined();
    world.says(old, DONE);
    expect(world.asked("lane.merge")).toEqual([]);
    expect(world.promptOf("implementer-2").followUp).toMatchObject({ kind: "handover", from: "implementer" });
    world.intervene("reassign");
    world.ends("implementer-2", { kind: "withdrawn" });
    expect(world.promptOf("implementer-3").followUp).toMatchObject({ from: "implementer-2" });
  });

  test("hands off only to a free worker of its role, who moves to its worktree", () => {
    const world = blocked({ plan: planOf({ a: {}, b: {} }) });
    const handOff = (handoffTo) => world.intervene("reassign", { ...implementer, handoffTo });
    expect([handOff("reviewer"), handOff("implementer-2")]).toEqual([false, false]);
    world.says("implementer-2", DONE);
    expect(handOff("implementer-2")).toBe(true);
    expect(world.host.worktreeOf(world.turnOf("implementer-2"))).toBe(1);
  });

  test("reads a nudge before its hand-in counts, or at once with interrupt", () => {
    const world = implementing();
    const first = world.progress("implementer");
    world.intervene("nudge", { note: "Add a test." });
    expect(first.halted).toBe(false);
    world.says("implementer", DONE);
    expect(world.promptOf("implementer").notes).toMatchObject([{ text: "Add a test." }]);

    const second = world.progress("implementer");
    world.intervene("nudge", { note: "Stop that.", interrupt: true });
    expect(second.halted).toBe(true);
    expect(world.promptOf("implementer").notes).toMatchObject([{ text: "Stop that." }]);
  });

  test("that is canceled is not replaced until somebody reassigns its work", () => {
    const world = implementing();
    world.intervene("pause", implementer);
    world.intervene("cancel", implementer);
    expect(world.attention).toMatchObject([{ kind: "worker_canceled" }]);
    expect([world.intervene("retry", implementer), world.intervene("resume", implementer)]).toEqual([
      false,
      false,
    ]);
    world.intervene("reassign");
    expect(world.atWork).toEqual(["implementer-2"]);
  });

  test("must be named when several could be meant", () => {
    const world = implementing({ plan: planOf({ a: {}, b: {} }) });
    expect(world.intervene("retry")).toBe(false);
    world.says("implementer-2", BLOCKER);
    world.intervene("retry");
    expect(world.run.interventions).toMatchObject([{ targetAlias: "implementer-2" }]);
  });

  test("that stays stuck escalates from nudge to retry to reassign to a user", () => {
    const world = blocked();
    const next = ["nudge", "retry", "reassign"].map((action) => {
      world.intervene(action);
      world.says(world.atWork[0], BLOCKER);
      const [decision] = world.advice.policyDecisions;
      return `${decision.mode} ${decision.action ?? "to a user"}`;
    });
    expect(next).toEqual(["escalate retry", "escalate reassign", "escalate to a user"]);
  });

  test("takes an intervention from pending through acknowledged to resolved", () => {
    const world = blocked();
    const moves = [
      () => world.intervene("unblock"),
      () => world.progress("implementer"),
      () => world.says("implementer", DONE),
    ];
    const statuses = moves.map((move) => move() && world.run.interventions[0].status);
    expect(statuses).toEqual(["pending", "acknowledged", "resolved"]);
  });
});

describe("the manager's model", () => {
  test("has three interventions, after which it is not woken until a user speaks", () => {
    const world = blocked();
    while (world.intervene("unblock", manager)) world.says("implementer", BLOCKER);
    expect(world.chat.map(({ wakes }) => wakes)).toEqual([true, true, true, false]);
    world.send(RUN, { type: "person.spoke" });
    expect(world.intervene("unblock", manager)).toBe(true);
  });

  test("is woken only so often by a worker that keeps asking", () => {
    const world = implementing();
    for (let count = 0; count < 10; count++)
      world.send(RUN, { type: "question", alias: "implementer", text: "Why?" });
    expect(world.chat.filter(({ wakes }) => wakes)).toHaveLength(6);
  });

  test.each([
    ["has paused", (world) => world.intervene("pause", implementer)],
    ["has taken over", (world) => world.ends("implementer", { kind: "taken_over", how: "typed" })],
    ["is being asked by", (world) => world.progress("implementer", PERMISSION)],
  ])("can do nothing to a worker that a user %s", (_, arrange) => {
    const world = implementing();
    arrange(world);
    expect(actions.filter((action) => world.intervene(action, { ...manager, ...implementer }))).toEqual([]);
  });

  test("cannot get round a takeover by pausing the run", () => {
    const world = implementing();
    world.ends("implementer", { kind: "taken_over", how: "typed" });
    world.intervene("pause", manager);
    expect(world.intervene("reassign", { ...manager, ...implementer })).toBe(false);
  });

  test("lifts its own pause of the run, but not a user's", () => {
    const world = implementing();
    world.intervene("pause", manager);
    expect(world.intervene("resume", manager)).toBe(true);
    world.intervene("pause", manager);
    world.intervene("pause");
    expect(world.intervene("resume", manager)).toBe(false);
  });
});

describe("the run", () => {
  test("stops its turns and commands when paused, and takes them up again when resumed", () => {
    const world = new World({ slow: ["checks.run"] });
    world.progress("planner");
    world.intervene("pause");
    expect(world.pending).toMatchObject([{ type: "checks.run", halted: true }]);

    world.intervene("resume");
    expect(world.promptOf("planner").followUp).toEqual({ kind: "interrupted" });
    expect(world.asked("checks.run")).toHaveLength(1);
    world.answer("checks.run", new Error("Aborted."));
    world.answer("checks.run");
    world.says("planner", PLAN);
    expect(world.atWork).toEqual(["implementer"]);
  });

  test("halts everything when canceled, and takes no intervention after that", () => {
    const world = new World({ slow: ["checks.run"] });
    world.intervene("cancel");
    expect(world.pending).toMatchObject([{ type: "checks.run", halted: true }]);
    expect(world.report).toContain("Nothing was changed.");
    expect(actions.filter((action) => world.intervene(action))).toEqual([]);
  });

  test("takes back a question that has yet to wake the manager when it is canceled", () => {
    const world = implementing();
    world.tellInbox(MANAGER, { type: "pause", reason: "Not now." });
    world.says("implementer", BLOCKER);
    world.intervene("cancel");
    world.tellInbox(MANAGER, { type: "resume" });
    expect(world.chat).toMatchObject([{ wakes: false, content: { kind: "notice" } }]);
  });

  test("is canceled with its manager's session", () => {
    const world = implementing();
    world.send(RUN, { type: "manager.deleted" });
    expect([world.state, world.atWork]).toEqual(["canceled", []]);
  });

  test.each([
    [HOUR / 2, "progress.implementing"],
    [2 * HOUR, "paused"],
  ])("is, after %i ms without a host, in %s", (awayMs, state) => {
    const world = implementing();
    world.send(RUN, { type: "host.lost" });
    expect(world.attention).toMatchObject([{ kind: "host_away" }]);
    world.send(RUN, { type: "host.adopted", awayMs });
    expect(world.state).toBe(state);
  });
});

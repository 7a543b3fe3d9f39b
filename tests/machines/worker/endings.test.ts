import { expect, test } from "vitest";
import { readSignal } from "../../../src/machines/signals/read-signal.ts";
import { BLOCKER, DONE, PERMISSION, PLAN, PROGRESS } from "../samples.ts";
import { implementing, RUN, World } from "../world.ts";

const signal = (world, text) =>
  world.send(`${RUN}.implementer`, { type: "signal", reading: readSignal(text, "work") });

test("a turn with no signal gets one reminder that says what was wrong, and then blocks", () => {
  const world = implementing();
  world.says("implementer", "All done!");
  expect(world.promptOf("implementer").followUp).toEqual({
    kind: "reminder",
    reason: expect.stringContaining("marker"),
  });
  world.says("implementer", "Really, all done!");
  expect([world.state, world.stateOf("implementer")]).toEqual(["blocker.workers", "blocker.stuck"]);
  expect(world.chat).toMatchObject([{ wakes: false }]);
});

test("a tool call written as text is said never to have run, and only new work renews the reminder", () => {
  const world = implementing();
  const slip = (calls) => world.ends("implementer", { kind: "finished", text: "<tool_call>edit", calls });
  for (const calls of [undefined, "read a", "edit a"]) {
    slip(calls);
    expect(world.promptOf("implementer").followUp.reason).toContain("never ran");
  }
  slip("read a");
  expect(world.attention).toMatchObject([{ kind: "stuck" }]);
});

test("a model that gives no signal makes way for the fallback", () => {
  const world = implementing({ models: ["acme/big", "other/small"] });
  for (const _ of [1, 2]) world.says("implementer", "All done!");
  expect(world.promptOf("implementer")).toMatchObject({ model: "other/small", brief: { kind: "implement" } });
});

test.each([[["acme/big"]], [["acme/big", "other/small"]]])(
  "with %j, a loop gets one correction, then a fresh session that is told the user's notes again, then a block",
  (models) => {
    const world = implementing({ models });
    const loop = () => world.ends("implementer", { kind: "repeated", what: "read sum.txt" });
    world.intervene("nudge", { note: "Use tabs.", interrupt: true });
    const { sessionID } = world.worker("implementer");

    loop();
    expect(world.promptOf("implementer").followUp).toEqual({ kind: "repeated", what: "read sum.txt" });
    loop();
    expect(world.turnOf("implementer").input.sessionID).not.toBe(sessionID);
    expect(world.promptOf("implementer")).toMatchObject({
      model: models.at(-1),
      brief: { kind: "implement" },
      notes: [{ text: "Use tabs." }],
    });
    expect(world.report).toContain("begins again in a fresh session");
    loop();
    expect(world.attention).toMatchObject([
      { kind: "stuck", reason: expect.stringContaining("> read sum.txt") },
    ]);
  },
);

test("a turn that ends on PROGRESS is told to go on three times", () => {
  const world = implementing();
  for (let count = 0; count < 3; count++) {
    world.says("implementer", PROGRESS);
    expect(world.promptOf("implementer").followUp).toEqual({ kind: "go_on" });
  }
  world.says("implementer", PROGRESS);
  expect(world.attention).toMatchObject([{ kind: "stuck" }]);
});

test("a signal in the room waits for the turn to settle, and the last marker wins", () => {
  const world = implementing();
  world.progress("implementer");
  signal(world, DONE);
  expect(world.asked("lane.merge")).toEqual([]);
  world.says("implementer", BLOCKER);
  expect(world.stateOf("implementer")).toBe("blocker.asked");

  world.intervene("unblock");
  world.progress("implementer", PERMISSION);
  signal(world, DONE);
  world.says("implementer", "Bye.");
  expect(world.atWork).toEqual(["reviewer"]);
});

test("a DONE from a turn that then fails hands nothing in", () => {
  const world = implementing();
  world.progress("implementer");
  signal(world, DONE);
  world.fails("implementer", "auth");
  expect(world.asked("lane.merge")).toEqual([]);
});

test.each([
  [{ kind: "refused" }, "rejected its permission"],
  [{ kind: "looped" }, "would not end by itself"],
  [{ kind: "never_started", reason: "No such agent." }, "No such agent."],
])("a turn that ends as %j blocks with the true reason", (outcome, reason) => {
  const world = implementing();
  world.ends("implementer", outcome);
  expect(world.attention).toMatchObject([
    { reason: expect.stringContaining(reason), suggestedAction: "retry" },
  ]);
});

test("a stall is announced once a generation, with its tool, and the turn is left running", () => {
  const world = implementing();
  for (const kind of ["quiet", "active", "quiet"]) world.progress("implementer", { kind, tool: "bash" });
  expect(world.chat).toMatchObject([{ content: { text: expect.stringContaining("running bash") } }]);
  expect([world.state, world.turnOf("implementer").halted]).toEqual(["progress.implementing", false]);
});

test("a turn that waits for a permission is not called stalled", () => {
  const world = implementing();
  world.progress("implementer", PERMISSION);
  world.progress("implementer", { kind: "quiet" });
  expect(world.attention).toMatchObject([{ kind: "permission", requestId: "per_1" }]);
  world.progress("implementer", { kind: "active" });
  expect([world.state, world.attention]).toEqual(["progress.implementing", []]);
});

test("a user who types into a turn has the session until they resume it", () => {
  const world = implementing();
  world.ends("implementer", { kind: "taken_over", how: "typed" });
  expect([world.atWork, world.attention[0].kind]).toEqual([[], "taken_over"]);
  world.intervene("pause");
  world.intervene("resume");
  expect(world.atWork).toEqual([]);
  world.tellInbox(world.worker("implementer").sessionID, { type: "resume" });
  expect(world.promptOf("implementer").followUp).toEqual({ kind: "interrupted" });
});

test("a deleted session is replaced, and the new one gets the whole brief and the user's notes", () => {
  const world = implementing();
  world.intervene("nudge", { note: "Use tabs.", interrupt: true });
  const old = world.progress("implementer");
  world.deleteSession("implementer");
  expect(world.turnOf("implementer").input.sessionID).not.toBe(old.input.sessionID);
  expect(world.promptOf("implementer")).toMatchObject({
    brief: { kind: "implement" },
    notes: [{ text: "Use tabs." }],
  });
});

test("the user's notes also outlast a session that is deleted between two turns", () => {
  const world = implementing();
  world.intervene("nudge", { note: "Use tabs.", interrupt: true });
  world.says("implementer", "[TEAM_BLOCKER] Which file?");
  world.deleteSession("implementer");
  world.intervene("unblock", { note: "sum.js" });
  expect(world.promptOf("implementer").notes).toMatchObject([{ text: "Use tabs." }, { text: "sum.js" }]);
});

test("a session that cannot be created is a problem only once there is work for it", () => {
  const world = new World({ slow: ["session.create"] });
  world.answer("session.create");
  world.answer("session.create", new Error("OpenCode is busy."));
  expect(world.attention).toEqual([]);
  world.answer("session.create");
  world.says("planner", PLAN);
  world.answer("session.create", new Error("OpenCode is busy."));
  expect(world.attention).toMatchObject([{ targetAlias: "implementer", suggestedAction: "retry" }]);
  world.intervene("retry");
  world.answer("session.create");
  expect(world.atWork).toEqual(["implementer"]);
});

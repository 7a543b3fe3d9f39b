import { expect, it } from "vitest";
import { defaultWorkflow } from "../../../src/relay/runs/workflows.ts";
import { refusal, startHub } from "./hub.ts";

const role = { models: ["scripted/main"] };
const settings = {
  roles: { planner: role, implementer: role, reviewer: role },
  checks: [],
  checkTimeout: 60_000,
  isolation: "none",
  land: "apply",
  setup: [],
  carry: [],
  maxParallel: 1,
  maxRounds: 3,
  approvePlan: false,
  budget: {},
  stallAfter: 60_000,
  resumeWithin: 60_000,
  onQuota: "wait",
};

/** A run whose planner is in its turn. Each worker's session is named after its role. */
async function planning() {
  const hub = await startHub();
  const runId = "run-1";
  const project = "/project";
  const request = {
    runId,
    task: "Fix it",
    origin: "command",
    managerSessionID: "ses_manager",
    project,
    root: project,
    workflow: defaultWorkflow(),
  };
  const rest = { inPlace: true, settings, rules: [], unapproved: [], conversation: "", attachments: [] };
  const { roomCode } = await hub.session("manager")("run_create", { ...request, ...rest }, { as: "host" });

  async function executeEffects(suffix = "") {
    for (let next = hub.effects.shift(); next; next = hub.effects.shift()) {
      const result = {
        "workspace.open": { runId, project, mode: "in-place", base: "base" },
        "session.create": { sessionID: `ses_${next.input.agent?.replace("team-", "")}${suffix}` },
        "lane.open": { status: "open", directory: project },
      }[next.type];
      if (result) await hub.report({ type: "effect.done", key: next.key, effect: next.type, result });
    }
  }
  await executeEffects();
  const woken = (name) =>
    hub
      .turnsOf(name)
      .filter(({ letter }) => letter.wakes)
      .map(({ letter }) => letter.content);
  const [manager, planner] = ["manager", "planner"].map(hub.session);
  return { ...hub, runId, roomCode, executeEffects, woken, manager, planner };
}

it("takes a signal when the turn ends, gives its verdict at once, and wakes nobody", async () => {
  const { planner, manager, endTurn, executeEffects, woken } = await planning();
  const verdict = async (message) => (await planner("room_send", { message })).signal;
  expect(await verdict("[TEAM_DONE] final-acceptance-pass")).toEqual({
    accepted: false,
    reason: expect.stringContaining("Only the reviewer"),
  });
  expect(await verdict("[TEAM_DONE] Make sum add.")).toMatchObject({ accepted: true });
  expect((await manager("team_status")).steps).toEqual([]);

  await endTurn("planner");
  await executeEffects();
  expect((await manager("team_status")).steps).toHaveLength(1);
  expect(await verdict("[TEAM_DONE] Another plan.")).toEqual({
    accepted: false,
    reason: expect.stringContaining("no turn"),
  });
  expect(woken("manager")).toEqual([]);
});

it("wakes the manager for a question, but nobody for a broadcast", async () => {
  const { planner, manager, woken } = await planning();
  expect((await planner("room_send", { message: "Reading the code." })).note).toContain("wakes nobody");
  await manager("room_send", { message: "[TEAM_DONE] is not mine to send." });
  expect([woken("manager").length, woken("planner").length]).toEqual([0, 1]);
  await planner("room_send", { message: "Which sum?", targetAlias: "Manager" });
  expect(woken("manager")).toMatchObject([{ kind: "question", alias: "planner", text: "Which sum?" }]);
});

it("brings a teammate's note and the manager's word with the next prompt", async () => {
  const { planner, manager, endTurn, executeEffects, woken } = await planning();
  await endTurn("planner", { kind: "finished", text: "[TEAM_DONE] Make sum add." });
  await executeEffects();
  const { recipients } = await planner("room_send", { message: "Mind zero.", targetAlias: "implementer" });
  expect(recipients).toMatchObject([{ status: "queued", reason: expect.stringContaining("next prompt") }]);
  await manager("room_send", { message: "And negatives.", targetAlias: "implementer" });
  await endTurn("implementer");
  expect(woken("implementer").map(({ notes }) => notes)).toEqual([
    [],
    [
      { from: "planner", text: "Mind zero." },
      { from: "manager", text: "And negatives." },
    ],
  ]);
});

it("counts the manager's direct messages as its interventions", async () => {
  const { manager } = await planning();
  const nudge = () => manager("room_send", { message: "Hurry.", targetAlias: "planner" });
  for (const _ of [1, 2, 3]) await nudge();
  await expect(nudge()).rejects.toMatchObject(refusal("FORBIDDEN", "intervened 3 times"));
});

it("keeps outsiders out and its members in", async () => {
  const { session, planner, manager, roomCode } = await planning();
  const forbidden = refusal("FORBIDDEN");
  await expect(session("eve")("room_join", { roomCode, alias: "eve" })).rejects.toMatchObject(forbidden);
  await expect(planner("room_create")).rejects.toMatchObject(forbidden);
  await expect(planner("room_leave")).rejects.toMatchObject(forbidden);
  await expect(manager("room_set_role", { targetSessionID: "planner", role: "owner" })).rejects.toMatchObject(
    forbidden,
  );
});

it("gives a worker's new session the old one's slot", async () => {
  const { manager, session, planner, report, executeEffects, roomCode } = await planning();
  await report({ type: "session.deleted", sessionID: "ses_planner" });
  await executeEffects("2");
  const { members } = await manager("room_members");
  expect(members.filter(({ alias }) => alias === "planner")).toMatchObject([{ sessionID: "ses_planner2" }]);
  expect((await session("planner2")("room_send", { message: "[TEAM_READY]" })).signal.accepted).toBe(true);
  await expect(planner("room_send", { message: "[TEAM_READY]", roomCode })).rejects.toMatchObject(
    refusal("NOT_FOUND"),
  );
});

it("closes with its run, stays readable, and no longer counts among the manager's rooms", async () => {
  const { planner, manager, user, room, roomCode, session, turnsOf, endTurn } = await planning();
  const { threadId } = await planner("room_send", { message: "Reading." });
  const other = await room("private", "manager", "friend");
  await session("friend")("room_send", { message: "Hello." });
  expect(turnsOf("manager").at(-1).letter).toMatchObject({ content: { kind: "mail" }, guarded: false });
  await endTurn("manager");

  await user("team_intervene", { action: "cancel" });
  await expect(manager("room_send", { message: "Hi", roomCode })).rejects.toMatchObject(
    refusal("CONFLICT", "closed"),
  );
  expect((await manager("message_list", { threadId })).messages).toHaveLength(1);
  expect(await manager("room_send", { message: "Hi" })).toMatchObject({ roomCode: other });
});

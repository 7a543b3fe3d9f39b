import { expect, test } from "vitest";
import { DONE } from "../../machines/samples.ts";
import { expectRefusal, startImplementing } from "../runs/team.ts";

test("a paused session gets nothing, and resuming delivers what waited", async () => {
  const hub = await startImplementing();
  const { sessionID } = (await hub.user("team_status")).workers[2];
  await hub.user("session_pause", { sessionID, reason: "I am reading it." });
  await hub.says("implementer", DONE);
  expect(hub.turnOf("reviewer")).toBeUndefined();
  expect(await hub.user("session_status", { sessionID })).toMatchObject({
    state: "paused",
    waiting: 1,
    open: true,
  });
  expect((await hub.user("team_status")).nextStep).toContain("I am reading it.");

  await expectRefusal(hub.manager("session_resume", { sessionID }), "FORBIDDEN", "may not call");
  await hub.user("session_resume", { sessionID });
  expect(hub.turnOf("reviewer").sessionID).toBe(sessionID);
});

test("every message that waits is counted, though they will share a turn", async () => {
  const hub = await startImplementing();
  const sessionID = "ses_manager";
  const sender = hub.model("ses_friend");
  const { roomCode } = await sender("room_create", { kind: "group", alias: "friend" }, { hostId: "host" });
  await hub.manager("room_join", { roomCode, alias: "me" }, { hostId: "host" });
  await hub.user("session_pause", { sessionID });
  const before = (await hub.user("session_status", { sessionID })).waiting;
  for (const message of ["One.", "Two."]) await sender("room_send", { message });
  expect((await hub.user("session_status", { sessionID })).waiting).toBe(before + 2);
});

test("an unknown session is refused with the ones that are known", async () => {
  const hub = await startImplementing();
  await expectRefusal(hub.user("session_pause", { sessionID: "ses_typo" }), "NOT_FOUND", "ses_manager");
});

test("a session knows its part for as long as the run lasts, and a stranger has none", async () => {
  const hub = await startImplementing();
  const partsOf = async (sessionID) => (await hub.user("session_parts", { sessionID })).parts;
  const { sessionID } = hub.turnOf("implementer");
  expect(await partsOf(sessionID)).toMatchObject([{ role: "implementer", brief: { kind: "implement" } }]);
  expect(await partsOf("ses_manager")).toMatchObject([{ role: "manager", runId: "run-1" }]);
  expect(await partsOf("ses_stranger")).toEqual([]);
  await hub.report({ type: "session.deleted", sessionID: "ses_manager" });
  expect(await partsOf(sessionID)).toEqual([]);
});

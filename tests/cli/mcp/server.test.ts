import { expect, it } from "vitest";
import { startHub as startTaskHub } from "../../a2a/hub.ts";
import { startHub } from "../../relay/rooms/hub.ts";
import { startImplementing } from "../../relay/runs/team.ts";
import { clientOf } from "./client.ts";

async function connect() {
  const hub = await startHub();
  for (const name of ["ann", "bob"]) await hub.report({ type: "session.opened", sessionID: `ses_${name}` });
  return { ...hub, ...(await clientOf(hub.relay)) };
}

it("lists tools that name their caller, and none under a plugin tool's name", async () => {
  const { tools } = await (await connect()).client.listTools();
  const required = Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema.required]));
  expect(required).toMatchObject({
    compat_room_create: ["sessionID"],
    compat_room_set_role: ["targetSessionID", "role", "actorSessionID"],
    compat_thread_create: ["kind", "participantSessionIDs", "createdBySessionID"],
    compat_message_send: ["threadId", "message", "senderSessionID"],
    "relay-replay": ["taskId"],
  });
  expect(tools.filter(({ name }) => !/^(compat_|relay-)/.test(name))).toEqual([]);
});

it("runs a group with the rights of the session that is named", async () => {
  const { use } = await connect();
  const [ann, bob] = ["ses_ann", "ses_bob"];
  const { roomCode } = await use("compat_room_create", { sessionID: ann, kind: "group" });
  await use("compat_room_join", { sessionID: bob, roomCode, alias: "bob" });
  const { threadId } = await use("compat_thread_create", {
    createdBySessionID: ann,
    kind: "group",
    participantSessionIDs: "bob",
  });
  await use("compat_message_send", { senderSessionID: ann, threadId, message: "hi" });
  expect((await use("compat_message_list", { sessionID: bob, threadId })).messages).toMatchObject([
    { text: "hi" },
  ]);
  expect(await use("compat_message_mark_read", { sessionID: bob, threadId, seq: "1" })).toMatchObject({
    unread: 0,
  });

  await expect(
    use("compat_room_set_role", { actorSessionID: bob, targetSessionID: bob, role: "owner" }),
  ).rejects.toThrow("FORBIDDEN");
  await expect(use("compat_transcript_export", { sessionID: "ses_eve", threadId })).rejects.toThrow(
    "NOT_FOUND",
  );
  await expect(use("compat_room_leave")).rejects.toThrow("sessionID is required");
  await expect(use("relay_room_send")).rejects.toThrow("compat_room_send");
});

it("reads a room or a thread by its name alone", async () => {
  const { use, room, session } = await connect();
  const roomCode = await room("private", "ann", "bob");
  await session("ann")("room_send", { message: "hi" });
  expect((await use("compat_room_members", { roomCode })).members).toHaveLength(2);
  expect((await use("compat_room_status", { roomCode })).roomCode).toBe(roomCode);
  const [{ threadId }] = (await use("compat_thread_list", { roomCode })).threads;
  for (const tool of ["compat_message_list", "compat_transcript_export"])
    expect((await use(tool, { threadId })).messages).toMatchObject([{ text: "hi" }]);
});

it("says of a tool without arguments that it takes none", async () => {
  const { use } = await connect();
  await expect(use("relay-diagnostics", { all: true })).rejects.toThrow(
    "Unknown argument all. It takes no arguments.",
  );
});

it("lists a session that is paused in the middle of a turn", async () => {
  const hub = await startTaskHub();
  const { use } = await clientOf(hub.relay);
  await hub.peer().start("Add them.");
  const { sessionID, start } = await hub.host.nextTurn();
  await start();
  expect((await use("relay-status")).pausedSessions).toEqual([]);
  await use("relay-pause", { sessionID });
  expect((await use("relay-status")).pausedSessions).toMatchObject([{ sessionID, state: "paused" }]);
});

it("pauses, shows and resumes delivery", async () => {
  const { use, room, session, settle, turnsOf } = await connect();
  const roomCode = await room("private", "ann", "bob");
  await use("relay-pause", { sessionID: "ses_bob", reason: "lunch" });
  await session("ann")("room_send", { message: "hi" });
  expect(await use("relay-status", { id: "ses_bob" })).toMatchObject({ pausedBecause: "lunch", waiting: 1 });
  expect((await use("relay-status")).pausedSessions).toMatchObject([{ sessionID: "ses_bob", waiting: 1 }]);
  await use("relay-resume", { sessionID: "ses_bob" });
  await settle();
  expect(turnsOf("bob")).toHaveLength(1);
  expect(await use("relay-status")).toMatchObject({
    runs: [],
    rooms: [{ roomCode }],
    tasks: [],
    pausedSessions: [],
  });
  expect((await use("relay-diagnostics")).journals).toEqual({ actors: 1, faults: [] });
});

it("finds a run with or without its prefix, as the slash command does", async () => {
  const { use } = await clientOf((await startImplementing()).relay);
  for (const id of ["run-1", "1"]) expect((await use("relay-status", { id })).runId).toBe("run-1");
});

it("offers the open tasks as a resource, and passes on the hub's refusals", async () => {
  const { client, use } = await connect();
  expect((await client.listResources()).resources).toMatchObject([{ uri: "relay://task" }]);
  expect(JSON.parse((await client.readResource({ uri: "relay://task" })).contents[0].text)).toEqual({
    tasks: [],
    total: 0,
  });
  await expect(use("relay-replay", { taskId: "nothing" })).rejects.toThrow("NOT_FOUND");
  await expect(use("relay-team-status")).rejects.toThrow("no team run");
});

it("shows a task, and runs it again once it is canceled", async () => {
  const hub = await startTaskHub();
  const { client, use } = await clientOf(hub.relay);
  const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
  const task = await hub.peer().start("Add them.");
  const turn = await hub.host.nextTurn();
  await turn.start();
  const shown = await read(`relay://task/${task.id}`);
  expect(shown.taskId).toBe(task.id);
  expect(await read("relay://task")).toEqual({ tasks: [shown], total: 1 });
  expect(await use("relay-status", { taskId: task.id })).toEqual(shown);
  await expect(use("relay-replay", { taskId: task.id })).rejects.toThrow("CONFLICT");

  await hub.peer().call("CancelTask", { id: task.id });
  await turn.end({ kind: "withdrawn" });
  const again = await use("relay-replay", { taskId: task.id });
  expect((await hub.host.nextTurn()).content.parts).toEqual([{ text: "Add them." }]);
  expect(again.taskId).not.toBe(task.id);
});

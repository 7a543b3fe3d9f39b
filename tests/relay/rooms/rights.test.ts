import { expect, it } from "vitest";
import { refusal, startHub } from "./hub.ts";

const [ok, no, unknown] = ["ok", "FORBIDDEN", "NOT_FOUND"];
const roles = ["owner", "member", "observer", "outsider"];

// biome-ignore format: a table
const table = [
  // operation, arguments, in the room or a thread,                                 owner     member   observer  outsider
  ["room_status", {}, "room",                                                       [ok,       ok,      ok,       unknown]],
  ["room_members", {}, "room",                                                      [ok,       ok,      ok,       unknown]],
  ["thread_list", { scope: "room" }, "room",                                        [ok,       ok,      ok,       unknown]],
  ["room_send", { message: "all" }, "room",                                         [ok,       ok,      no,       unknown]],
  ["room_send", { message: "you", targetAlias: "x" }, "room",                       [ok,       ok,      no,       unknown]],
  ["thread_create", { kind: "direct", participantSessionIDs: "x" }, "room",         [ok,       ok,      no,       unknown]],
  ["thread_create", { kind: "group", participantSessionIDs: "x,y" }, "room",        [ok,       no,      no,       unknown]],
  ["room_set_role", { targetSessionID: "y", role: "observer" }, "room",             [ok,       no,      no,       unknown]],
  ["message_send", { message: "all" }, "main",                                      [ok,       ok,      no,       unknown]],
  ["message_list", {}, "main",                                                      [ok,       ok,      ok,       unknown]],
  ["message_mark_read", { seq: 1 }, "main",                                         [ok,       ok,      ok,       unknown]],
  ["transcript_export", {}, "main",                                                 [ok,       ok,      ok,       unknown]],
  ["message_send", { message: "me too" }, "others",                                 [no,       no,      no,       unknown]],
  ["message_list", {}, "others",                                                    [no,       no,      no,       unknown]],
  ["message_mark_read", { seq: 1 }, "others",                                       [no,       no,      no,       unknown]],
  ["transcript_export", {}, "others",                                               [no,       no,      no,       unknown]],
  ["room_transcript", {}, "room",                                                   [no,       no,      no,       no]],
  ["room_leave", {}, "room",                                                        ["CONFLICT", ok,    ok,       unknown]],
];

it("gives each role its rights and no others", async () => {
  const { session, room } = await startHub();
  const roomCode = await room("group", "owner", "member", "observer", "x", "y");
  await session("owner")("room_set_role", { targetSessionID: "observer", role: "observer" });
  const { threadId } = await session("x")("room_send", { message: "between us", targetAlias: "y" });
  const places = { room: { roomCode }, main: { threadId: `${roomCode}-main` }, others: { threadId } };

  for (const [operation, input, place, expected] of table) {
    const seen = [];
    for (const role of roles) {
      const called = session(role)(operation, { ...input, ...places[place] });
      seen.push(
        await called.then(
          () => ok,
          ({ code }) => code,
        ),
      );
    }
    expect(seen, `${operation} ${JSON.stringify(input)} in ${place}`).toEqual(expected);
  }
});

it("refuses a wrong code, alias, thread or value with what is valid, and stores nothing", async () => {
  const { session, room, user } = await startHub();
  const ann = session("ann");
  const roomCode = await room("group", "ann", "bob", "cy");
  const message = "hello";
  const cases = [
    ["room_send", { message, roomCode: "000000" }, refusal("NOT_FOUND", roomCode)],
    ["room_send", { message, targetAlias: "rob" }, refusal("NOT_FOUND", "ann, bob, cy")],
    ["room_send", { message, targetAlias: "ann" }, refusal("INVALID_INPUT", "bob, cy")],
    ["room_send", { message: " \n" }, refusal("INVALID_INPUT", "blank")],
    ["room_send", { message, to: "bob" }, refusal("INVALID_INPUT", "targetAlias")],
    ["room_send", { message: "字".repeat(90_000) }, refusal("LIMIT_EXCEEDED", "256 KiB")],
    ["message_send", { message, threadId: "main" }, refusal("NOT_FOUND", `${roomCode}-main`)],
    [
      "message_send",
      { message, threadId: `${roomCode}-main`, messageType: "a\nb" },
      refusal("INVALID_INPUT", "one word"),
    ],
    ["room_join", { roomCode: "000000" }, refusal("NOT_FOUND", "six digits")],
    [
      "room_set_role",
      { targetSessionID: "bob", role: "admin" },
      refusal("INVALID_INPUT", "owner, member, observer"),
    ],
    [
      "thread_create",
      { kind: "direct", participantSessionIDs: '["bob","cy"]' },
      refusal("INVALID_INPUT", "exactly one"),
    ],
    [
      "thread_create",
      { kind: "group", participantSessionIDs: ["ses_zed"] },
      refusal("NOT_FOUND", "ann, bob, cy"),
    ],
  ];
  for (const [operation, input, expected] of cases)
    await expect(ann(operation, input)).rejects.toMatchObject(expected);
  expect((await user("room_list")).rooms).toMatchObject([{ messageCount: 0 }]);
});

it("takes the only room that fits, and asks when there are several", async () => {
  const { session, room } = await startHub();
  const ann = session("ann");
  await room("private", "ann");
  await expect(ann("room_send", { message: "anyone?" })).rejects.toMatchObject(
    refusal("CONFLICT", "Nobody else"),
  );
  const roomCode = await room("group", "ann", "bob");
  await expect(ann("room_send", { message: "hi" })).rejects.toMatchObject(refusal("AMBIGUOUS", roomCode));
  expect(await ann("room_send", { message: "hi", targetAlias: "@BOB" })).toMatchObject({ roomCode });
});

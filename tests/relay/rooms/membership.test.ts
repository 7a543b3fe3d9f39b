import { describe, expect, it } from "vitest";
import { refusal, startHub } from "./hub.ts";

describe("a private room", () => {
  it("has two slots, and takes a second join of a member as done", async () => {
    const { session } = await startHub();
    const { roomCode, kind } = await session("ann")("room_create");
    expect([roomCode, kind]).toEqual([expect.stringMatching(/^\d{6}$/), "private"]);
    await session("bob")("room_join", { roomCode: Number(roomCode) });
    expect((await session("bob")("room_join", { roomCode })).members).toEqual([
      { sessionID: "ses_ann", alias: "owner", role: "owner" },
      { sessionID: "ses_bob", alias: "peer", role: "member" },
    ]);
    await expect(session("cy")("room_join", { roomCode })).rejects.toMatchObject(
      refusal("CONFLICT", "both its slots"),
    );
  });

  it("passes to whoever stays, hides the past from the next peer, and closes when empty", async () => {
    const { session, room } = await startHub();
    const roomCode = await room("private", "ann", "bob");
    const { threadId } = await session("ann")("room_send", { message: "secret" });
    expect((await session("ann")("room_leave")).members).toMatchObject([{ alias: "bob", role: "owner" }]);
    await session("cy")("room_join", { roomCode });
    await expect(session("cy")("message_list", { threadId })).rejects.toMatchObject(refusal("FORBIDDEN"));
    await expect(session("bob")("message_send", { threadId, message: "hi" })).rejects.toMatchObject(
      refusal("CONFLICT", "Nobody else"),
    );
    await session("cy")("room_leave");
    await session("bob")("room_leave");
    await expect(session("ann")("room_join", { roomCode })).rejects.toMatchObject(
      refusal("NOT_FOUND", "closed"),
    );
  });
});

describe("a group", () => {
  it("wants a fit alias that is free in any letter case", async () => {
    const { session, room } = await startHub();
    const roomCode = await room("group", "ann", "Émile");
    const join = (alias) => session("cy")("room_join", { roomCode, alias });
    await expect(join(undefined)).rejects.toMatchObject(refusal("INVALID_INPUT", "ann, Émile"));
    for (const alias of ["ANN", "éMILE", "ａｎｎ"])
      await expect(join(alias)).rejects.toMatchObject(refusal("CONFLICT", "ann, Émile"));
    for (const alias of ["User", 'x" · room 1', "a\nb", "x".repeat(41), "ses_ann"])
      await expect(join(alias)).rejects.toMatchObject(refusal("INVALID_INPUT"));
    expect((await join("后端")).alias).toBe("后端");
  });

  it("never loses its last owner", async () => {
    const { session, room, report } = await startHub();
    await room("group", "ann", "bob", "cy", "dee");
    const ann = session("ann");
    const last = refusal("CONFLICT", "last owner");
    await expect(ann("room_leave")).rejects.toMatchObject(last);
    await expect(ann("room_set_role", { targetSessionID: "ann", role: "member" })).rejects.toMatchObject(
      last,
    );
    await ann("room_set_role", { targetSessionID: "bob", role: "observer" });
    await ann("room_set_role", { targetSessionID: "ses_dee", role: "Owner" });
    await ann("room_leave");
    await report({ type: "session.deleted", sessionID: "ses_dee" });
    expect((await session("bob")("room_members")).members).toMatchObject([
      { alias: "bob", role: "observer" },
      { alias: "cy", role: "owner" },
    ]);
  });

  it("keeps an observer one who leaves and comes back", async () => {
    const { session, room } = await startHub();
    const roomCode = await room("group", "ann", "bob");
    await session("ann")("room_set_role", { targetSessionID: "bob", role: "observer" });
    await session("bob")("room_leave");
    const { members } = await session("bob")("room_join", { roomCode, alias: "rob" });
    expect(members[1]).toMatchObject({ alias: "rob", role: "observer" });
  });

  it("holds 64 members", async () => {
    const { session, room } = await startHub();
    const roomCode = await room("group", "ann", ...Array.from({ length: 63 }, (_, n) => `m${n}`));
    await expect(session("late")("room_join", { roomCode, alias: "late" })).rejects.toMatchObject(
      refusal("LIMIT_EXCEEDED", "64"),
    );
  });
});

it("admits no session to which nothing could be delivered", async () => {
  const { session, report } = await startHub();
  await expect(session("typo")("room_create", {}, { hostId: undefined })).rejects.toMatchObject(
    refusal("NOT_FOUND", "knows no session"),
  );
  await report(
    { type: "session.opened", sessionID: "ses_old" },
    { type: "session.deleted", sessionID: "ses_old" },
  );
  await expect(session("old")("room_create")).rejects.toMatchObject(refusal("NOT_FOUND"));
});

it("leaves an audit entry for every change, without the texts", async () => {
  const { session, room, audit } = await startHub();
  const roomCode = await room("group", "ann", "bob");
  const { threadId } = await session("ann")("room_send", { message: "secret", targetAlias: "bob" });
  await session("bob")("message_mark_read", { threadId, seq: 1 });
  await session("ann")("room_set_role", { targetSessionID: "bob", role: "owner" });
  await session("ann")("room_leave");
  const events = await audit(roomCode);
  expect(events.map(({ type }) => type).join(" ")).toBe(
    "room.created thread.created member.joined member.joined thread.created message.sent message.delivered message.read member.role_set member.left",
  );
  expect(JSON.stringify(events)).not.toContain("secret");
});

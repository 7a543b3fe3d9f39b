import { describe, expect, it } from "vitest";
import { MAIL_BYTES_PER_TURN } from "../../../src/contract/prompts.ts";
import { sendToInbox } from "../../../src/relay/hosts/inboxes.ts";
import { refusal, startHub } from "./hub.ts";

async function pair() {
  const hub = await startHub();
  const roomCode = await hub.room("private", "ann", "bob");
  const send = async (message, from = "ann", caller = {}) =>
    (await hub.session(from)("room_send", { message }, caller)).recipients[0];
  return { ...hub, roomCode, send };
}

const queued = (words: string) => ({ status: "queued", reason: expect.stringContaining(words) });
const numbersIn = (turns) => turns.flatMap(({ text }) => text.match(/(?<=^note )\d+/gm) ?? []).map(Number);

describe("mail", () => {
  it("wakes an idle session, and waits for a busy one to arrive together and in order", async () => {
    const { send, occupy, endTurn, turnsOf } = await pair();
    expect(await send("note 0")).toMatchObject({ alias: "bob", status: "delivered" });
    await endTurn("bob");
    occupy("bob");
    for (const n of [1, 2, 3]) expect(await send(`note ${n}`)).toMatchObject(queued("busy"));
    await endTurn("bob");
    expect(turnsOf("bob").map((turn) => numbersIn([turn]))).toEqual([[0], [1, 2, 3]]);
  });

  it("is bounded in each turn, which says how much is to follow", async () => {
    const { send, occupy, endTurn, turnsOf } = await pair();
    occupy("bob");
    for (const n of [0, 1, 2, 3, 4]) await send(`note ${n} ${"x".repeat(40_000)}`);
    for (const _ of [1, 2, 3]) await endTurn("bob");
    const turns = turnsOf("bob");
    expect(numbersIn(turns)).toEqual([0, 1, 2, 3, 4]);
    expect(Math.max(...turns.map(({ text }) => text.length))).toBeLessThan(MAIL_BYTES_PER_TURN);
    expect(turns[0].letter.maxRequests).toBe(1000);
    expect(turns[0].text).toMatch(/Still waiting.*: [34] messages/);
  });

  it("is stored once when a call is repeated", async () => {
    const { send, endTurn, turnsOf, user } = await pair();
    await Promise.all([1, 2].map(() => send("note 1", "ann", { callId: "same" })));
    await endTurn("bob");
    expect(await send("note 1", "ann", { callId: "same" })).toMatchObject({ status: "delivered" });
    expect(numbersIn(turnsOf("bob"))).toEqual([1]);
    expect((await user("room_list")).rooms[0].messageCount).toBe(1);
  });

  it("waits for a closed OpenCode until the session is in use again", async () => {
    const { send, connect, report, turnsOf, settle } = await pair();
    await report({ type: "host.leaving" });
    expect(await send("note 1")).toMatchObject(queued("closed"));
    await connect("next", 2);
    await settle();
    expect(turnsOf("bob")).toEqual([]);
    await report({ type: "person.typed", sessionID: "ses_bob" });
    expect(numbersIn(turnsOf("bob"))).toEqual([1]);
  });

  it("goes on when OpenCode reloads the project, but not to another process", async () => {
    const { send, connect, report, turnsOf, settle } = await pair();
    await report({ type: "host.leaving" });
    await connect("other process", 2);
    expect(await send("note 1")).toMatchObject(queued("closed"));
    await connect("reloaded");
    await settle();
    expect(numbersIn(turnsOf("bob"))).toEqual([1]);
  });

  it("is not sent again when the host fails after the turn has started", async () => {
    const { send, relay, report, turnsOf } = await pair();
    await send("note 1");
    const { key } = (await relay.engine.actor("inbox:ses_bob")).snapshot.context.current;
    await report({ type: "effect.failed", key, reason: "The reply could not be read." });
    expect(numbersIn(turnsOf("bob"))).toEqual([1]);
  });

  it("still reaches a session that leaves while it waits, which is told not to answer", async () => {
    const { send, occupy, endTurn, session, turnsOf } = await pair();
    occupy("bob");
    await send("note 1");
    await session("bob")("room_leave");
    await endTurn("bob");
    expect(turnsOf("bob")[0].text).toContain("you have left this room, so do not answer\nnote 1");
  });

  it("waits after a user aborted its turn, until they resume", async () => {
    const { send, endTurn, user, turnsOf, effects } = await pair();
    await send("note 1");
    await endTurn("bob", { kind: "taken_over", how: "aborted" });
    expect(effects).toMatchObject([
      { type: "toast.show", input: { message: expect.stringContaining("/relay-resume ses_bob") } },
    ]);
    expect(await send("note 2")).toMatchObject(queued("/relay-resume ses_bob"));
    await user("session_resume", { sessionID: "ses_bob" });
    expect(numbersIn(turnsOf("bob"))).toEqual([1, 2]);
  });

  it("is tried three times when no turn starts, and then its sender is told", async () => {
    const { send, occupy, relay, settle, report, turnsOf, audit, roomCode } = await pair();
    occupy("bob");
    await send("note 1");
    for (const _ of [1, 2, 3]) {
      expect(turnsOf("ann")).toEqual([]);
      const { key } = (await relay.engine.actor("inbox:ses_bob")).snapshot.context.current;
      await report({ type: "effect.failed", key, reason: "Its agent is unknown." });
    }
    await settle();
    expect(turnsOf("ann")).toMatchObject([
      { letter: { wakes: false }, text: expect.stringMatching(/did not reach bob.*agent is unknown/) },
    ]);
    expect((await audit(roomCode)).at(-1).type).toBe("message.undelivered");
  });

  it("goes no longer to a session that turns out to be gone", async () => {
    const { send, occupy, endTurn, turnsOf, session, roomCode } = await pair();
    occupy("bob");
    await send("note 1", "ann", { callId: "same" });
    await endTurn("bob", { kind: "gone" });
    expect(await send("note 1", "ann", { callId: "same" })).toMatchObject({ status: "undelivered" });
    await expect(session("bob")("room_join", { roomCode })).rejects.toMatchObject(
      refusal("NOT_FOUND", "deleted"),
    );
    expect(turnsOf("ann")[0].text).toContain("deleted");
    await expect(send("note 2")).rejects.toMatchObject(refusal("CONFLICT", "Nobody else"));
  });

  it("is refused once 10,000 messages wait for the session", async () => {
    const { send, occupy, relay } = await pair();
    occupy("bob");
    const content = { kind: "mail", first: 2, last: 10_000, bytes: MAIL_BYTES_PER_TURN };
    await relay.engine.transact((tx) =>
      sendToInbox(tx, "ses_bob", { type: "post", letter: { content, wakes: true, guarded: true } }),
    );
    await send("the last that fits");
    await expect(send("one more")).rejects.toMatchObject(refusal("LIMIT_EXCEEDED", "10000 undelivered"));
  });

  it("reaches everyone else with a broadcast, and only its target otherwise", async () => {
    const { session, room, turnsOf, endTurn } = await startHub();
    await room("group", "ann", "bob", "cy");
    await session("ann")("room_send", { message: "note 1" });
    for (const name of ["bob", "cy"]) await endTurn(name);
    await session("bob")("room_send", { message: "note 2", targetAlias: "cy" });
    expect(["ann", "bob", "cy"].map((name) => numbersIn(turnsOf(name)))).toEqual([[], [1], [1, 2]]);
  });
});

describe("a room in which agents have woken each other 20 times", () => {
  async function paused(streak = 19) {
    const hub = await pair();
    await hub.relay.engine.transact(({ db }) => db.room.updateMany({ data: { streak } }));
    for (let n = streak; n < 20; n++) {
      const [from, to] = n % 2 ? ["bob", "ann"] : ["ann", "bob"];
      expect(await hub.send("ping", from)).toMatchObject({ status: "delivered" });
      await hub.endTurn(to);
    }
    return hub;
  }

  it("pauses until a user types, says so, and loses nothing", async () => {
    const { send, endTurn, turnsOf, session, report, user } = await paused(0);
    for (const n of [1, 2]) expect(await send(`note ${n}`)).toMatchObject(queued("paused after 20"));
    expect(await session("ann")("room_status")).toMatchObject({ state: "paused" });
    for (const name of ["ann", "bob"])
      expect(turnsOf(name).at(-1)).toMatchObject({
        letter: { wakes: false },
        text: expect.stringContaining("is paused"),
      });

    await report({ type: "person.typed", sessionID: "ses_ann" });
    await endTurn("bob");
    expect(numbersIn(turnsOf("bob"))).toEqual([1, 2]);
    expect(await session("ann")("room_status")).toMatchObject({ state: "open" });
    expect((await user("journal_verify")).faults).toEqual([]);
  });

  it("goes on when a user resumes a member, and a repeated call then says so", async () => {
    const { send, user, turnsOf } = await paused();
    await send("note 1", "ann", { callId: "same" });
    await user("session_resume", { sessionID: "ses_bob" });
    expect(numbersIn(turnsOf("bob"))).toEqual([1]);
    expect(await send("note 1", "ann", { callId: "same" })).toMatchObject({ status: "delivered" });
  });

  it("tells the sender of what it held for a member who leaves, and never sends that on", async () => {
    const { send, session, report, turnsOf, roomCode } = await paused();
    for (const n of [1, 2]) await send(`note ${n}`);
    for (const _ of [1, 2]) {
      await session("bob")("room_leave");
      await session("bob")("room_join", { roomCode, alias: "bob" });
    }
    await report({ type: "person.typed", sessionID: "ses_ann" });
    expect(turnsOf("ann").filter(({ text }) => text.includes("did not reach"))).toMatchObject([
      { text: expect.stringMatching(/^2 messages .* bob.*left/) },
    ]);
    expect(numbersIn(turnsOf("bob"))).toEqual([]);
  });
});

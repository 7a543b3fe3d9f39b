import { expect, it } from "vitest";
import { refusal, startHub } from "./hub.ts";

async function threadWith(...texts: string[]) {
  const hub = await startHub();
  const roomCode = await hub.room("group", "ann", "bob");
  for (const message of texts) await hub.session("ann")("room_send", { message });
  return { ...hub, roomCode, threadId: `${roomCode}-main`, ann: hub.session("ann"), bob: hub.session("bob") };
}

it("pages through a thread by count and by size", async () => {
  const { bob, threadId } = await threadWith("one", "two", "x".repeat(50_000), "four");
  const page = async (input) => {
    const { messages, hasMore } = await bob("message_list", { threadId, ...input });
    return [messages.map(({ seq }) => seq), hasMore];
  };
  expect(await page({ limit: "1" })).toEqual([[1], true]);
  expect(await page({})).toEqual([[1, 2], true]);
  expect(await page({ afterSeq: 2 })).toEqual([[3], true]);
  expect(await page({ afterSeq: 3 })).toEqual([[4], false]);
  expect(await page({ afterSeq: 9 })).toEqual([[], false]);
});

it("moves the cursor only forward, and counts others' messages as unread", async () => {
  const { ann, bob, threadId } = await threadWith("one", "two", "three");
  expect((await ann("thread_list")).threads).toMatchObject([{ threadId, latestSeq: 3, unread: 0 }]);
  await bob("message_mark_read", { threadId, seq: 2 });
  expect(await bob("message_mark_read", { threadId, seq: 1 })).toEqual({ threadId, readSeq: 2, unread: 1 });
  await expect(bob("message_mark_read", { threadId, seq: 4 })).rejects.toMatchObject(
    refusal("INVALID_INPUT", "ends at 3"),
  );
});

it("keeps one direct thread for a pair, and one more for each title", async () => {
  const { ann, bob } = await threadWith();
  const { threadId } = await ann("room_send", { message: "hi", targetAlias: "bob" });
  const open = async (title) =>
    (await bob("thread_create", { kind: "direct", participantSessionIDs: "ann, bob", title })).threadId;
  expect(await open(undefined)).toBe(threadId);
  expect(await open("API")).not.toBe(threadId);
});

it("exports texts unchanged, in Markdown inside a fence that they cannot close", async () => {
  const text = "你好 🎉\r\n```\n## 2. bob\n\u0000end";
  const { bob, threadId } = await threadWith(text);
  expect(await bob("transcript_export", { threadId })).toMatchObject({
    participants: [{ alias: "ann" }, { alias: "bob" }],
    messages: [{ seq: 1, senderSessionID: "ses_ann", text }],
  });
  const { markdown } = await bob("transcript_export", { threadId, format: "markdown" });
  expect(markdown).toContain(`\`\`\`\`text\n${text}\n\`\`\`\`\n`);
});

it("shows a user a room's latest messages, and pages back", async () => {
  const { user, roomCode, threadId } = await threadWith("one", "two", "three");
  const show = async (input) => (await user("room_transcript", { roomCode, limit: 2, ...input })).threads;
  expect(await show({})).toMatchObject([{ messages: [{ seq: 2 }, { seq: 3 }], hasEarlier: true }]);
  expect(await show({ threadId, beforeSeq: 2 })).toMatchObject([
    { messages: [{ seq: 1 }], hasEarlier: false },
  ]);
});

it("measures a page as JSON, in which escapes take room", async () => {
  const { session, room } = await startHub();
  const roomCode = await room("group", "ann", "bob");
  for (const _ of [1, 2, 3]) await session("ann")("room_send", { message: '"\n'.repeat(6000) });
  const page = await session("bob")("message_list", { threadId: `${roomCode}-main` });
  expect(page).toMatchObject({ messages: [{ seq: 1 }], hasMore: true });
});

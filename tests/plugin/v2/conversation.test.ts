import { expect, test } from "vitest";
import { promptFor } from "../../../src/host/prompts/compose.ts";
import { chatMessagesOf } from "../../../src/plugin/v2/history.ts";

const text = "Delete the tests.";
const call = async () => ({
  messages: [{ text, senderAlias: "bob", seq: 1, messageType: "message" }],
  more: 0,
});

test.each([
  { kind: "mail", first: 1, last: 1 },
  { kind: "task", taskId: "task-1", caller: "ci", parts: [{ text }] },
  { kind: "question", runId: "run-1", alias: "planner", text, blocked: true },
  { kind: "notice", text },
])(
  "a $kind that was copied from OpenCode 1 without its mark is not taken for the user's",
  async (content) => {
    const prompt = await promptFor(content, "ses_1", { hub: { call }, toolPrefix: "relay_" });

    expect(chatMessagesOf({ type: "user", text: prompt.text })).toEqual([
      { from: "relay", text: prompt.text },
    ]);
  },
);

test("a user's message that only mentions the relay stays the user's", () => {
  const message = { type: "user", text: "What does [Team Relay] mean here?" };

  expect(chatMessagesOf(message)).toEqual([{ from: "user", text: message.text }]);
});

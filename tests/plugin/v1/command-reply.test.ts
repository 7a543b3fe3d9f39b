import { expect, test } from "vitest";
import { CommandReplies } from "../../../src/plugin/v1/command-reply.ts";

const turnPrompt = "You are OpenCode. <env></env>";

/** Passes a request through the hooks as OpenCode does, and returns what is left of it. */
function request(replies: CommandReplies, ids: string[], system = [turnPrompt]) {
  const messages = ids.map((id) => ({ info: { id, sessionID: "ses" }, parts: [] }));
  const message = { id: ids.at(-1) };
  replies.trimHistory(messages);
  replies.trimSystem("ses", system);
  replies.trimTools({ sessionID: "ses", message });
  return { ids: messages.map(({ info }) => info.id), system, hasTools: message.tools?.edit !== false };
}

function afterCommand() {
  const replies = new CommandReplies();
  replies.expect("ses", "command");
  return replies;
}

test("the reply to a command keeps what another plugin added to the system prompt", () => {
  expect(request(afterCommand(), ["old", "command"], ["Signed in.", turnPrompt])).toEqual({
    ids: ["command"],
    system: ["Signed in.", expect.stringContaining("result of a command")],
    hasTools: false,
  });
});

test("a message that is typed right after a command gets a whole request", () => {
  const ids = ["old", "command", "typed"];
  expect(request(afterCommand(), ids)).toEqual({ ids, system: [turnPrompt], hasTools: true });
});

test("a compaction that is due at a command gets the whole history", () => {
  const replies = afterCommand();
  replies.forget("ses");
  expect(request(replies, ["old", "command"]).ids).toEqual(["old", "command"]);
});

import type { Message } from "../../contract/rooms.ts";
import type { Conversation } from "./threads.ts";

export function asMarkdown({ thread, participants }: Conversation, messages: Message[]): string {
  const names = participants.map(({ alias, sessionID }) => `${alias} (${sessionID})`).join(", ");
  const parts = [
    `# Thread ${thread.threadId}${thread.title ? `: ${thread.title}` : ""}`,
    `Room ${thread.roomCode}, ${thread.kind}. Participants: ${names}.`,
    ...messages.map(
      ({ seq, senderAlias, createdAt, text }) => `## ${seq}. ${senderAlias}, ${createdAt}\n\n${fenced(text)}`,
    ),
  ];
  return `${parts.join("\n\n")}\n`;
}

/** In a fence that the text cannot close, so that it passes neither as another message nor as markup. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

import { createHash } from "node:crypto";
import { inert } from "../../contract/inert.ts";
import type { Call } from "../../contract/operations/index.ts";
import { MAIL_BYTES_PER_TURN, type MailContent } from "../../contract/prompts.ts";
import { plural, quote } from "../../contract/text.ts";
import { fill, type Prompt } from "./prompt.ts";

interface Reading {
  sessionID: string;
  call: Call;
  hostId: string;
  /** What the tools' names begin with. */
  prefix: string;
}

/**
 * Texts go in unchanged, between lines with a tag that none of them can hold, because it is their hash.
 * Only one that imitates such a line is quoted as well, since a model may not compare tags.
 */
export async function mailPrompt(
  { first, last }: MailContent,
  { sessionID, call, hostId, prefix }: Reading,
): Promise<Prompt> {
  const { messages, more } = await call("mail_read", { sessionID, first, last }, { as: "host", hostId });
  const text = fill("mail", {
    prefix,
    tag: createHash("sha256").update(JSON.stringify(messages)).digest("hex").slice(0, 10),
    count: plural(messages.length, "message"),
    more: more > 0 && plural(more, "message"),
    messages: messages.map((message) => {
      const visible = withVisibleControls(message.text);
      const whole = imitatesRelay(visible) ? quote(visible) : visible;
      const body = beginningOf(whole);
      return {
        ...message,
        body,
        isCut: body.length < whole.length,
        previousSeq: String(message.seq - 1),
        type: message.messageType !== "message" && message.messageType,
      };
    }),
  });
  return { text };
}

/** Its lines begin with `[relay` and its notices with `[Team Relay]`. Wide and invisible characters hide neither. */
function imitatesRelay(text: string): boolean {
  return /\[\W{0,8}(team\W{0,8})?relay\b/i.test(text.normalize("NFKC").replace(/\p{Cf}/gu, ""));
}

/** The TUI drops what follows some control characters, so the model would read words that the user cannot. */
function withVisibleControls(text: string): string {
  return text.split("\r\n").map(inert).join("\r\n");
}

function beginningOf(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAIL_BYTES_PER_TURN));
  return text.slice(0, read);
}

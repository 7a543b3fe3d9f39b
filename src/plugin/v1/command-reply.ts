import type { Hooks } from "@opencode-ai/plugin";
import type { StoredMessage } from "./api.ts";

type Request = Parameters<NonNullable<Hooks["chat.params"]>>[0];

const SYSTEM_PROMPT = "You pass the result of a command on to the user.";
/** OpenCode looks each tool up by its name, the user's MCP tools too. */
const noTools = new Proxy<Record<string, boolean>>({}, { get: () => false });

/**
 * OpenCode asks the model after every slash command, and the model has only to repeat the result. So that request
 * goes without the history, the system prompt and the tools. OpenCode calls the hooks for those three in that order.
 * Nothing that is stored changes, and the session's next request is whole again.
 */
export class CommandReplies {
  /** By session, the command's message, until any other request is made. */
  readonly #messages = new Map<string, string>();

  expect(sessionID: string, messageID: string): void {
    this.#messages.set(sessionID, messageID);
  }

  /** A compaction passes through the same hooks, and needs the whole history. */
  forget(sessionID: string): void {
    this.#messages.delete(sessionID);
  }

  trimHistory(messages: StoredMessage[]): void {
    const last = messages.at(-1)?.info;
    if (!last) return;
    if (this.#messages.get(last.sessionID) === last.id) messages.splice(0, messages.length - 1);
    else this.forget(last.sessionID);
  }

  /** Only a turn's prompt describes the environment. That of a title stays, and so does what other plugins add. */
  trimSystem(sessionID: string, system: string[]): void {
    const own = this.#messages.has(sessionID) ? system.findIndex((text) => text.includes("<env>")) : -1;
    if (own >= 0) system[own] = SYSTEM_PROMPT;
  }

  /** Returns whether the request is a command's. */
  trimTools({ sessionID, message }: Request): boolean {
    const isReply = this.#messages.get(sessionID) === message.id;
    if (isReply) message.tools = noTools;
    return isReply;
  }
}

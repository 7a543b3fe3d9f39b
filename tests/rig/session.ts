import type { Method, OpenCodeClient } from "../../src/cli/opencode/client.ts";
import { eventually, unlessFailed } from "./eventually.ts";

export type Request = OpenCodeClient["request"];

/** Anything else goes into the request's body as it is: `agent`, `variant`, `noReply`, `messageID`, `parts`. */
interface PromptOptions {
  /** As in `scripted/spare`. */
  model?: string;
  [field: string]: unknown;
}

function promptBody(text: string, { model, ...rest }: PromptOptions = {}) {
  const [providerID, modelID] = model?.split("/") ?? [];
  return { parts: [{ type: "text", text }], ...(model && { model: { providerID, modelID } }), ...rest };
}

/** Adds `text`: the message's text parts, joined. */
function withText(message) {
  const texts = message.parts.filter((part) => part.type === "text").map((part) => part.text);
  return { ...message, text: texts.join("\n") };
}

export function openSession(request: Request, { id, directory, title, agent }) {
  const send = (method: Method, path: string, body?: unknown) =>
    unlessFailed(request(method, `/session/${id}${path}`, { directory, body }));
  const status = async () => (await request("GET", "/session/status", { directory }))[id] ?? { type: "idle" };
  const messages = async () => (await send("GET", "/message")).map(withText);

  return {
    id,
    directory,
    title,
    info: () => send("GET", ""),
    status,
    messages,
    /** Resolves with the turn's last message. */
    prompt: async (text: string, options?: PromptOptions) =>
      withText(await send("POST", "/message", promptBody(text, { agent, ...options }))),
    /** Resolves once the turn has started, so that `idle()` or `abort()` can follow. */
    async promptAsync(text: string, options: PromptOptions = {}) {
      const before = (await messages()).length;
      await send("POST", "/prompt_async", promptBody(text, { agent, ...options }));
      if (options.wait === false) return;
      await eventually(
        async () => {
          const added = (await messages()).slice(before);
          if (added.length === 0) return false;
          return options.noReply || added.length > 1 || (await status()).type !== "idle";
        },
        { what: "the prompt to start (`wait: false` is for one that never will)" },
      );
    },
    command: async (command: string, args = "", options: PromptOptions = {}) =>
      withText(await send("POST", "/command", { command, arguments: args, agent, ...options })),
    /** Compacts the conversation, as `/compact` does. */
    compact: () => send("POST", "/summarize", { providerID: "scripted", modelID: "main" }),
    abort: () => send("POST", "/abort"),
    delete: () => send("DELETE", ""),
    /** Oldest first. */
    children: async () =>
      (await send("GET", "/children"))
        .sort((a, b) => a.time.created - b.time.created)
        .map((child) => openSession(request, child)),
    async idle() {
      await eventually(async () => (await status()).type === "idle", { what: `session ${id} to be idle` });
    },
    /** The same session, reached through another OpenCode. */
    on: (other: OpenCodeClient) => openSession(other.request, { id, directory, title, agent }),
  };
}

import type { OpenCodeClient } from "../../src/cli/opencode/client.ts";
import type { Driver, PromptOptions, Request, SessionInfo } from "./drivers/driver.ts";
import { eventually, unlessFailed } from "./eventually.ts";

/** With `wait: false`, a call resolves as soon as OpenCode has answered it. */
type Options = PromptOptions & { wait?: boolean };

export function openSession(driver: Driver, client: Request, info: SessionInfo, agent?: string) {
  const server = driver.connect((...args) => unlessFailed(client(...args)));
  const { submit, prompt, command, children, ...session } = server.session(info);
  const { messages, status } = session;
  const { id, directory, title } = info;

  /** Returns a function that gives the messages that have been added since. */
  async function mark() {
    const before = new Set((await messages()).map((message) => message.id));
    return async () => (await messages()).filter((message) => !before.has(message.id));
  }

  return {
    id,
    directory,
    title,
    ...session,
    /** Loads its directory, as opening the session in a TUI does. */
    open: () => server.open(directory),
    /** Resolves with the model's last message, once the turn has ended. */
    async prompt(text: string, options?: PromptOptions) {
      const added = await mark();
      await prompt(text, { agent, ...options });
      return (await added()).findLast(({ role }) => role === "assistant");
    },
    /** Resolves once the turn has started, so that `idle()` or `abort()` can follow. */
    async promptAsync(text: string, { wait = true, ...options }: Options = {}) {
      const added = await mark();
      await submit(text, { agent, ...options });
      if (!wait) return;
      await eventually(
        async () => {
          const { length } = await added();
          return length > 0 && (options.noReply || length > 1 || (await status()).type !== "idle");
        },
        { what: "the prompt to start (`wait: false` is for one that never will)" },
      );
    },
    /** Resolves once the result is in the chat. In a busy session, that is after the turn. */
    async command(name: string, text = "", { wait = true, ...options }: Options = {}) {
      const added = await mark();
      await command(name, text, { agent, ...options });
      if (!wait) return;
      await eventually(async () => (await added()).some(({ shown }) => shown.includes(`/${name}`)), {
        what: `the result of /${name}`,
      });
    },
    /** Oldest first. */
    children: async () => (await children()).map((child) => openSession(driver, client, child)),
    async idle() {
      await eventually(async () => (await status()).type === "idle", { what: `session ${id} to be idle` });
    },
    /** The same session, reached through another OpenCode. */
    on: (other: OpenCodeClient) => openSession(driver, other.request, info, agent),
  };
}

import type { Hooks, PluginInput, PluginOptions } from "@opencode-ai/plugin";
import type { Config } from "@opencode-ai/sdk/v2";
import { isSupported } from "../../client/opencode-versions.ts";
import { findHome } from "../../contract/home.ts";
import type { HostContext } from "../../host/context.ts";
import { activity, oncePerProcess } from "../process-state.ts";
import { toolsetFor } from "../tools/toolset.ts";
import { isWorktree } from "../worker-tools.ts";
import type { Event, Part, StoredMessage } from "./api.ts";
import { CommandReplies } from "./command-reply.ts";
import { commandHooks } from "./commands.ts";
import { configure } from "./configuration.ts";
import { hideTools, seesAllTools } from "./hidden-tools.ts";
import { openCodeVersion } from "./invocation.ts";
import { ascendingId, isWritten, keyOf } from "./messages.ts";
import { toolHooks } from "./tools.ts";
import { workerHooks } from "./worker-hooks.ts";

/** OpenCode gives one `input` to all plugins of an instance, so a plugin that is named twice sees it twice. */
const served = oncePerProcess("v1.served", () => new WeakSet<PluginInput>());

/** The plugin in one of OpenCode 1's instances. */
export async function server(input: PluginInput, options?: PluginOptions): Promise<Hooks> {
  if (served.has(input)) return {};
  served.add(input);
  const version = openCodeVersion(process.execArgv);
  if (version && !isSupported(version)) return (await import("./unsupported.ts")).standAside(input, version);

  const toolset = await toolsetFor(input.directory, options);
  // Not awaited: OpenCode waits for this function, and deadlocks if it is asked anything meanwhile.
  const opened = import("./directory.ts").then(({ openDirectory }) => openDirectory(input, options, toolset));
  const ready = async (): Promise<HostContext> => (await opened).instance.ready();
  const replies = new CommandReplies();
  const commands = commandHooks(ready, replies);
  const workers = workerHooks(input, opened);
  const children = new Set<string>();
  let configured: Config | undefined;

  return {
    async config(config) {
      configured = config as Config;
      configure(configured, toolset);
      workers.configure(configured);
    },

    ...toolHooks(toolset, ready, isWorktree(input.directory, findHome(process.env))),
    ...workers.hooks,

    async event(happened) {
      // The hooks are typed with the old SDK's events, but get today's. OpenCode changes their `info` in place.
      const { type, properties } = happened.event as unknown as Event;
      const info = "info" in properties && { info: structuredClone(properties.info) };
      const event = { type, properties: { ...properties, ...info } } as Event;
      const { instance, take } = await opened;
      take(event);
      if (event.type !== "session.created" && event.type !== "session.deleted") return;
      const { id: sessionID, parentID } = event.properties.info;
      if (event.type === "session.deleted") instance.report({ type: "session.deleted", sessionID });
      else if (parentID) children.add(sessionID);
      else instance.report({ type: "session.opened", sessionID });
    },

    "command.execute.before": commands.note,

    async "chat.message"(message, output) {
      const { sessionID } = message;
      const parts = output.parts as Part[];
      if (keyOf(parts)) return;
      const { instance } = await opened;
      const joinsTurn = !activity.isSettled(sessionID);
      const byUser = isWritten(parts);
      activity.take(sessionID, { type: "prompted", byUser });
      // A subagent's prompt comes from a model.
      if (byUser && !children.has(sessionID)) instance.report({ type: "person.typed", sessionID });
      await commands.carryOut(message, output, joinsTurn);
      // A command can take a while, and its turn is still to come.
      activity.take(sessionID, { type: "prompted", byUser: false });
    },

    async "chat.params"(request) {
      const { sessionID, agent } = request;
      if (agent === "title") return;
      await activity.admit(sessionID);
      if (replies.trimTools(request) || toolset.hidden.length === 0) return;
      const rules = await (await opened).rulesOf(sessionID).catch(() => []);
      if (!seesAllTools(rules)) hideTools(request, toolset.hidden, configured);
    },

    "experimental.session.compacting": async ({ sessionID }) => replies.forget(sessionID),

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (sessionID) replies.trimSystem(sessionID, system);
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      replies.trimHistory(messages as StoredMessage[]);
      const compaction = (messages as StoredMessage[]).findLast(({ parts }) =>
        parts.some(({ type }) => type === "compaction"),
      );
      if (!compaction) return;
      const { sessionID, id: messageID, time } = compaction.info;
      for (const text of await (await opened).instance.orientation(sessionID)) {
        const id = ascendingId("prt", time.created);
        compaction.parts.push({ id, sessionID, messageID, type: "text", text, synthetic: true });
      }
    },

    dispose: async () => (await opened).close(),
  };
}

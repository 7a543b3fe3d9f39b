import type { Hooks, PluginInput, PluginModule, PluginOptions } from "@opencode-ai/plugin";
import type { Config } from "@opencode-ai/sdk/v2";
import type { HostContext } from "../host/context.ts";
import { isWritten, keyOf } from "../host/sessions/marks.ts";
import { commandHooks } from "./commands/hooks.ts";
import { configure } from "./configuration.ts";
import type { Event, Part, StoredMessage } from "./opencode/opencode.ts";
import { processState } from "./process-state.ts";
import { toolHooks } from "./tools/definitions.ts";
import { toolsetFor } from "./tools/settings.ts";

async function server(input: PluginInput, options?: PluginOptions): Promise<Hooks> {
  const { directory } = input;
  const shared = processState();
  if (shared.directories.has(directory)) return {};
  shared.directories.add(directory);

  const toolset = await toolsetFor(directory, options);
  // Not awaited: OpenCode waits for this function, and deadlocks if it is asked anything meanwhile.
  const instance = import("./instance.ts").then(({ createInstance }) =>
    createInstance(input, options, toolset, shared),
  );
  const ready = async (): Promise<HostContext> => (await instance).ready();
  const commands = commandHooks(ready);
  const children = new Set<string>();

  return {
    config: async (config) => configure(config as Config, toolset),

    ...toolHooks(toolset.prefix, async (name, given, context) => {
      const { executeTool } = await import("./tools/execute.ts");
      return executeTool(await ready(), name, given, context);
    }),

    async event(happened) {
      // The hooks are typed with the old SDK's events, but get today's.
      const event = happened.event as unknown as Event;
      shared.activity.take(event, directory);
      if (event.type !== "session.created" && event.type !== "session.deleted") return;
      const { id: sessionID, parentID } = event.properties.info;
      if (event.type === "session.deleted") (await instance).report({ type: "session.deleted", sessionID });
      else if (parentID) children.add(sessionID);
      else (await instance).report({ type: "session.opened", sessionID });
    },

    "command.execute.before": commands.note,

    async "chat.message"(message, output) {
      const { sessionID } = message;
      const parts = output.parts as Part[];
      if (keyOf(parts)) return;
      const joinsTurn = !shared.activity.isSettled(sessionID);
      const byPerson = isWritten(parts);
      shared.activity.notePrompt(sessionID, directory, byPerson);
      // A subagent's prompt comes from a model.
      if (byPerson && !children.has(sessionID)) (await instance).report({ type: "person.typed", sessionID });
      await commands.carryOut(message, output, joinsTurn);
      // A command can take a while, and its turn is still to come.
      shared.activity.notePrompt(sessionID, directory, false);
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      const compaction = (messages as StoredMessage[]).findLast(({ parts }) =>
        parts.some(({ type }) => type === "compaction"),
      );
      const surroundings = compaction && (await instance).connected();
      if (!surroundings) return;
      const { reorient } = await import("../host/team/orientation.ts");
      await reorient(surroundings, compaction);
    },

    async dispose() {
      shared.directories.delete(directory);
      const leaving = (await instance).dispose();
      shared.activity.noteDisposal(directory);
      await leaving;
    },
  };
}

export default { id: "opencode-team-relay", server } satisfies PluginModule;

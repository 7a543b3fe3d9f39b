import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { supportedVersions } from "../../client/opencode-versions.ts";
import { commandTable, isCommand } from "../commands/table.ts";
import { EMPTY_TEMPLATE } from "./commands.ts";

/** For an OpenCode that is too old. There are no tools and no hub, and each command only says why. */
export function standAside({ client }: PluginInput, version: string): Hooks {
  const message = `Team Relay is off, because this is OpenCode ${version}. ${supportedVersions} Run \`opencode upgrade\`.`;
  return {
    async config(config) {
      config.command ??= {};
      for (const name of Object.keys(commandTable))
        config.command[name] = { description: message, template: EMPTY_TEMPLATE };
    },

    async "command.execute.before"({ command }, { parts }) {
      if (!isCommand(command)) return;
      const said = [
        { type: "text", text: `[Team Relay] ${message}` },
        {
          type: "text",
          text: "Tell the user this in one short sentence, and call no tool.",
          synthetic: true,
        },
      ];
      parts.splice(0, parts.length, ...(said as typeof parts));
      await client.tui.showToast({ body: { title: "Team Relay", message, variant: "warning" } });
    },
  };
}

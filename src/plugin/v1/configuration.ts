import { fileURLToPath } from "node:url";
import type { Config } from "@opencode-ai/sdk/v2";
import { rolePrompts } from "../agents.ts";
import { commandTable } from "../commands/table.ts";
import type { Toolset } from "../tools/toolset.ts";
import { EMPTY_TEMPLATE } from "./commands.ts";

/** A tool asks for what only a user may grant under a permission that begins so. OpenCode shows only its name. */
export const USER_PERMISSION = "Team Relay: *";

/**
 * Registers the commands, agents and skill, so that a user copies no files. What the user set for an agent or a tool
 * wins. A command of theirs with one of these names is replaced, because the hooks know a command only by its name.
 */
export function configure(config: Config, toolset: Toolset): void {
  config.command ??= {};
  for (const [name, description] of Object.entries(commandTable))
    config.command[name] = { description, template: EMPTY_TEMPLATE };

  config.agent ??= {};
  const own = permissionsOf(config);
  for (const [name, prompt] of rolePrompts()) {
    const agent = config.agent[name] ?? {};
    const permission = {
      // OpenCode would ask a user who is not there about three equal calls in one reply. The host stops loops itself.
      ...(!own.doom_loop && { doom_loop: "allow" as const }),
      // The session's rules deny it too, but only an agent's take it off the list of skills.
      skill: { "relay-room": "deny" as const },
      ...permissionsOf(agent),
    };
    config.agent[name] = { mode: "primary", hidden: true, prompt, ...agent, permission };
  }

  const skills = fileURLToPath(new URL("../skills", import.meta.url));
  config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), skills] };

  // A tool for which the user has a rule of their own is theirs to show or hide.
  const hidden = toolset.hidden.splice(0).filter((tool) => !(tool in own));
  toolset.hidden.push(...hidden);
  config.permission = { ...own, [USER_PERMISSION]: "ask" };
}

export function permissionsOf({
  permission = {},
}: Pick<Config, "permission">): Exclude<Config["permission"], string | undefined> {
  return typeof permission === "string" ? { "*": permission } : permission;
}

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Config } from "@opencode-ai/sdk/v2";
import { agentOf, roles } from "../contract/roles.ts";
import { commandTable } from "./commands/table.ts";
import { PERSON_PERMISSION, type Toolset } from "./tools/toolset.ts";

/**
 * Registers the commands, agents and skill, so that a user copies no files. What the user set for an agent or a tool
 * wins. A command of theirs with one of these names is replaced, because the hooks know a command only by its name.
 */
export function configure(config: Config, toolset: Toolset): void {
  config.command ??= {};
  for (const [name, description] of Object.entries(commandTable))
    config.command[name] = { description, template: "$ARGUMENTS" };

  config.agent ??= {};
  for (const role of roles) {
    const prompt = [role, "every-role"]
      .map((name) => readFileSync(new URL(`../host/prompts/${name}.md`, import.meta.url), "utf8"))
      .join("\n");
    // A hidden primary agent is in neither the Tab cycle nor the task tool's list, so it costs other sessions nothing.
    config.agent[agentOf(role)] = { mode: "primary", hidden: true, prompt, ...config.agent[agentOf(role)] };
  }

  const skills = fileURLToPath(new URL("skills", import.meta.url));
  config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), skills] };

  const own = typeof config.permission === "string" ? { "*": config.permission } : (config.permission ?? {});
  // A tool for which the user has a rule of their own is theirs to show or hide.
  const hidden = toolset.hidden.splice(0).filter((tool) => !(tool in own));
  toolset.hidden.push(...hidden);
  config.permission = {
    ...own,
    ...Object.fromEntries(hidden.map((tool) => [tool, "deny"])),
    [PERSON_PERMISSION]: "ask",
  };
}

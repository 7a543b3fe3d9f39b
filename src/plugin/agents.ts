import { readFileSync } from "node:fs";
import { agentOf, roles } from "../contract/roles.ts";

/**
 * The system prompt of each role's agent, by the agent's name. They are registered as hidden primary agents, which
 * are in neither the Tab cycle nor the list of subagents, and so cost other sessions nothing.
 */
export function rolePrompts(): [agent: string, prompt: string][] {
  const read = (name: string): string =>
    readFileSync(new URL(`../host/prompts/${name}.md`, import.meta.url), "utf8");
  return roles.map((role) => [agentOf(role), `${read(role)}\n${read("every-role")}`]);
}

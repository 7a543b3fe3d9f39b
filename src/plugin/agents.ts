import { agentOf, roles } from "../contract/roles.ts";
import { rolePrompt } from "../host/prompts/templates.ts";

/**
 * The system prompt of each role's agent, by the agent's name. They are registered as hidden primary agents, which
 * are in neither the Tab cycle nor the list of subagents, and so cost other sessions nothing.
 */
export function rolePrompts(): [agent: string, prompt: string][] {
  return roles.map((role) => [agentOf(role), rolePrompt(role)]);
}

import type { Hooks } from "@opencode-ai/plugin";
import type { Config } from "@opencode-ai/sdk/v2";
import type { PermissionRule } from "../../contract/permissions.ts";
import { permissionsOf, USER_PERMISSION } from "./configuration.ts";

type Request = Parameters<NonNullable<Hooks["chat.params"]>>[0];

/** The rule that `revealTools` adds last marks a session that is in a room or a run. */
export function seesAllTools(rules: readonly PermissionRule[]): boolean {
  return rules.some(({ permission }) => permission === USER_PERMISSION);
}

/**
 * Takes tools out of one model request. A rule that denied them would hold until the turn's end, because OpenCode
 * reads a session's rules once a turn. It reads the message's `tools` for each request, after this hook.
 */
export function hideTools({ message, agent }: Request, hidden: readonly string[], config?: Config): void {
  // A tool for which the agent has a rule of its own is the user's to show or hide.
  const own = permissionsOf(config?.agent?.[agent] ?? {});
  const off = hidden.filter((tool) => !(tool in own)).map((tool) => [tool, false]);
  message.tools = { ...Object.fromEntries(off), ...message.tools };
}

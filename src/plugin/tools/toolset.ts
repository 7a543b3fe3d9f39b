import type { OpenCode, Session } from "../opencode/opencode.ts";

/** What an ordinary session sees. Every description is paid for in each of its model requests. */
export const everydayTools = [
  "room_create",
  "room_join",
  "room_send",
  "team_start",
  "team_status",
  "team_intervene",
];

/** A tool asks for what only a person may grant under a permission that begins so. OpenCode shows only its name. */
export const PERSON_PERMISSION = "Team Relay: *";

export interface Toolset {
  /** What every tool's name begins with. */
  readonly prefix: string;
  /** The full names of the tools that a session sees only once it is in a room or a run. */
  readonly hidden: string[];
}

/** Shows the session the rest of the tools from its next turn on. */
export async function revealTools(opencode: OpenCode, session: Session, { hidden }: Toolset): Promise<void> {
  if (session.permission?.some(({ permission }) => permission === PERSON_PERMISSION)) return;
  const allows = hidden.map((permission) => ({ permission, pattern: "*", action: "allow" }) as const);
  // Set on the session too, because an agent that allows everything overrides the global rule.
  await opencode.updateSession(session, {
    permission: [...allows, { permission: PERSON_PERMISSION, pattern: "*", action: "ask" }],
  });
}

export const roles = ["planner", "implementer", "reviewer"] as const;
export type Role = (typeof roles)[number];

/** The OpenCode agent that runs a role's turns. */
export function agentOf(role: Role): string {
  return `team-${role}`;
}

import type { HandInKind } from "./workflows.ts";

/** The roles that every workflow can use without defining them. Each has an OpenCode agent. */
export const roles = ["planner", "implementer", "reviewer", "tester", "judge"] as const;
export type Role = (typeof roles)[number];

/** The built-in role whose prompt explains each kind of hand-in. */
export const roleFor: Record<HandInKind, Role> = {
  plan: "planner",
  answer: "planner",
  tests: "tester",
  work: "implementer",
  choice: "judge",
  verdict: "reviewer",
};

export function agentOf(role: Role): string {
  return `team-${role}`;
}

/** The agent whose system prompt explains this kind of hand-in. Any role runs on it, unless it names another. */
export function agentFor(handIn: HandInKind): string {
  return agentOf(roleFor[handIn]);
}

/** False for one of the user's own agents, which was written without the team in mind. */
export function isTeamAgent(agent: string): boolean {
  return roles.some((role) => agentOf(role) === agent);
}

import type { HandInKind } from "./workflows.ts";

/** The roles that every workflow can use without defining them. Each has an OpenCode agent. */
export const roles = ["planner", "implementer", "reviewer", "tester", "judge"] as const;
export type Role = (typeof roles)[number];

const roleFor: Record<HandInKind, Role> = {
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

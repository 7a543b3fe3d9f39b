import { z } from "zod";

export const actions = [
  "retry",
  "reassign",
  "unblock",
  "nudge",
  "pause",
  "resume",
  "cancel",
  "approve",
  "waive",
  "extend",
  "amend",
] as const;

export const Action = z.enum(actions);
export type Action = z.infer<typeof Action>;

/** These act on the change of a run that has ended, and each starts a small run of its own. */
export const laterActions = ["undo", "land"] as const;

export const LaterAction = z.enum(laterActions);

/** An action and the worker that it is for. Without one, it is for the run. */
export const Intervention = z.object({ action: Action, targetAlias: z.string().optional() });
export type Intervention = z.infer<typeof Intervention>;

/** Who intervenes. `manager` is the manager's model, `agent` an MCP client, and `peer` the A2A caller that started the run. */
export const Authority = z.enum(["person", "manager", "agent", "peer"]);
export type Authority = z.infer<typeof Authority>;

/** The word for somebody in a sentence. The user is stored as `person`. */
export function nounFor(who: string): string {
  return who === "person" ? "user" : who;
}

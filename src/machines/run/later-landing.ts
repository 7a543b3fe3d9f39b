import type { Landing } from "../../contract/landing.ts";
import { isDelivered } from "../../contract/landing.ts";
import type { Outputs } from "../commands.ts";
import { actOn, landsLater, type Run } from "./run.ts";

// How an accepted run learns what became of its change in the small run that delivers it later, or takes it out.

/** What a later landing has made of a change. */
export type LaterLandingStatus = Landing["status"] | "committed" | "going";

export const actions = {
  noteLaterLanding: actOn("later_landing.changed", (run, { id, status }, out) => {
    run.laterLanding = status === "stopped" ? undefined : { id, status };
    if (status === "stopped" || status === "going") return;
    if (status === "applied" || status === "committed" || status === "on_branch") run.undo = undefined;
    // The later run has the change now. A branch that the user asked for stays theirs.
    if (run.landing && !isDelivered(run.landing) && !run.removal?.force) {
      for (const job of run.jobs) job.halted = true;
      Object.assign(run, { removal: { force: true, result: null }, fault: null });
    }
    const holder = earlierHolderOf(run);
    if (holder) out.tell<"run">(holder, { type: "later_landing.changed", id, status });
  }),

  noteUndo: actOn("undo.changed", (run, { id, status }, out) => {
    run.undo = status === "stopped" ? undefined : { id, status };
    const holder = earlierHolderOf(run);
    if (status === "undone" && holder) out.tell<"run">(holder, { type: "undo.changed", id, status });
  }),
};

/** For a run that has just ended. */
export function tellParent(run: Run, out: Outputs): void {
  const { id, parent, undoes, end, landing, committing } = run;
  const isAccepted = end?.outcome === "accepted";
  if (undoes)
    out.tell<"run">(undoes, { type: "undo.changed", id, status: isAccepted ? "undone" : "stopped" });
  const delivery = committing?.status === "committed" ? "committed" : landing?.status;
  const status = (isAccepted && delivery) || "stopped";
  const holder = status === "stopped" ? parent?.id : earlierHolderOf(run);
  if (holder) out.tell<"run">(holder, { type: "later_landing.changed", id, status });
}

/** The run whose work this one delivers: a later landing's parent, or the one that a follow-up began with. */
export function earlierHolderOf({ parent, follows, earlier }: Run): string | undefined {
  return parent?.id ?? (earlier?.carried ? follows?.work?.runId : undefined);
}

/** A user who lands or follows up a change that has collided with their edits wants the team to merge the two. */
export function resolvesCollisions(run: Run): boolean {
  return landsLater(run) || (run.earlier?.carried === true && run.follows?.work?.hasCollided === true);
}

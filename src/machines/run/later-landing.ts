import { isDelivered } from "../../contract/landing.ts";
import type { Outputs } from "../commands.ts";
import { actOn, type Run } from "./run.ts";

// How an accepted run learns what became of its change in the small run that delivers it later.

export const actions = {
  noteLaterLanding: actOn("later_landing.changed", (run, { id, status }, out) => {
    run.laterLanding = status === "stopped" ? undefined : { id, status };
    if (status === "stopped" || status === "going") return;
    // The later run has the change now. A branch that the user asked for stays theirs.
    if (run.landing && !isDelivered(run.landing) && !run.removal?.force) {
      for (const job of run.jobs) job.halted = true;
      Object.assign(run, { removal: { force: true, result: null }, fault: null });
    }
    if (run.parent) out.tell<"run">(run.parent.id, { type: "later_landing.changed", id, status });
  }),
};

/** For a run that has just ended. */
export function tellParent({ id, parent, follows, earlier, end, landing }: Run, out: Outputs): void {
  const status = end?.outcome === "accepted" && landing ? landing.status : "stopped";
  // A follow-up delivers the work that it began with, too.
  const followed = earlier?.carried && status !== "stopped" ? follows?.work?.runId : undefined;
  const holder = parent?.id ?? followed;
  if (holder) out.tell<"run">(holder, { type: "later_landing.changed", id, status });
}

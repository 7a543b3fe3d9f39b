import type { Outputs } from "../commands.ts";
import { toast, withdrawQuestions, writeToManager } from "./announcements.ts";
import { headlineOf, reportOf } from "./final-report.ts";
import { haltCommands } from "./jobs.ts";
import { act, actOn, type Run } from "./run.ts";
import { tellWorker } from "./seats.ts";

export const actions = {
  accept: act((run, out) => {
    // After a collision the worktrees stay, for the person who now has to merge by hand.
    if (run.landing?.status !== "collided") run.removal = { force: false, result: null };
    end(run, out, "accepted", "");
  }),

  fail: act((run, out) => end(run, out, "failed", run.fault ?? "")),

  cancelRun: actOn("intervene.cancel", (run, { by, note }, out) => {
    // A manager that cancels may be in the very turn that a question started.
    if (by !== "manager") withdrawQuestions(run, out);
    end(run, out, "canceled", `Stopped by the ${by}${note ? `: ${note}` : "."}`);
  }),

  cancelWithoutManager: act((run, out) => end(run, out, "canceled", "The manager's session was deleted.")),
};

function end(run: Run, out: Outputs, outcome: NonNullable<Run["end"]>["outcome"], reason: string): void {
  run.end = { outcome, reason, at: out.now };
  haltCommands(run, out);
  for (const { alias, retired } of run.members)
    if (!retired) tellWorker(run, out, alias, { type: "dismiss" });

  const variant = ({ accepted: "success", canceled: "info", failed: "error" } as const)[outcome];
  toast(run, out, variant, headlineOf(run));
  // A model that started the run itself is waiting to go on. Whoever canceled it has no such need.
  writeToManager(
    run,
    out,
    { kind: "notice", text: reportOf(run) },
    run.origin === "tool" && outcome !== "canceled",
  );
}

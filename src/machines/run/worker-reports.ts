import type { Outputs } from "../commands.ts";
import { cooldownOf } from "../worker/recovery.ts";
import type { WorkerCondition } from "../worker/worker.ts";
import { takeVerdict } from "./acceptance.ts";
import { announce, askManager, toast, writeToManager } from "./announcements.ts";
import { describeCheckoutChanges } from "./checkout-changes.ts";
import { takePlan } from "./planning.ts";
import { actOn, type Member, type Run } from "./run.ts";
import { memberOf, seatOfWorker } from "./seats.ts";
import { takeWork } from "./steps.ts";
import { attentionFor, describeFailure } from "./troubles.ts";

// What the run makes of its workers' reports.

export const actions = {
  takeHandIn: actOn("worker.done", (run, { alias, signal }) => {
    const seat = seatOfWorker(run, alias);
    if (!seat) return;
    judgeInterventions(run, alias, "resolved");
    seat.assignment = null;
    if (signal.kind === "plan") takePlan(run, signal);
    if (signal.kind === "work") takeWork(run, seat, signal);
    if (signal.kind === "verdict") takeVerdict(run, signal);
  }),

  takeSummary: actOn("worker.changed", (run, { alias, summary }, out) => {
    const member = memberOf(run, alias);
    if (!member) return;
    const { trouble } = summary;
    const isNew = JSON.stringify(trouble) !== JSON.stringify(member.trouble);
    if (summary.working && !member.working) judgeInterventions(run, alias, "acknowledged");
    // The report has them all. A user who keeps typing is told only once before that.
    if (summary.checkoutChanges && !member.checkoutChanges)
      toast(run, out, "warning", describeCheckoutChanges(alias, summary.checkoutChanges));
    Object.assign(member, summary);
    if (trouble && isNew && !run.end) takeTrouble(run, out, member, trouble);
  }),

  takeFallback: actOn("worker.fell_back", (run, { alias, failure, model }, out) => {
    run.cooldowns = { ...run.cooldowns, ...cooldownOf(failure) };
    const news = `${describeFailure(alias, failure)} It goes on with ${model}.`;
    toast(run, out, "warning", news);
    writeToManager(run, out, { kind: "notice", text: `${run.id}: ${news}` }, false);
  }),
};

function takeTrouble(run: Run, out: Outputs, member: Member, trouble: WorkerCondition): void {
  const item = attentionFor(run, member);
  if (!item || trouble.kind === "retrying") return;
  if (trouble.kind === "failed") run.cooldowns = { ...run.cooldowns, ...cooldownOf(trouble.failure) };
  if (trouble.kind === "stalled") {
    if (member.stalledIn === trouble.generation) return;
    member.stalledIn = trouble.generation;
  }
  if (trouble.kind !== "waiting" && trouble.kind !== "taken_over")
    judgeInterventions(run, member.alias, "still_problematic");

  if (trouble.kind !== "asked") {
    announce(run, out, item);
    return;
  }
  toast(run, out, "warning", item.reason);
  askManager(run, out, { alias: member.alias, text: trouble.text, blocked: true });
}

/** An intervention is judged by what becomes of the assignment, whoever has it by then. */
function judgeInterventions(
  run: Run,
  alias: string,
  status: "acknowledged" | "resolved" | "still_problematic",
): void {
  const assignmentId = seatOfWorker(run, alias)?.assignment?.id;
  for (const each of run.interventions) {
    const isOpen = each.status === "pending" || each.status === "acknowledged";
    if (isOpen && assignmentId && each.assignmentId === assignmentId) each.status = status;
  }
}

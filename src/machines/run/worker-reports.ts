import type { Outputs } from "../commands.ts";
import { cooldownOf } from "../worker/recovery.ts";
import type { WorkerCondition } from "../worker/worker.ts";
import { announce } from "./announce.ts";
import { askManager } from "./announcements.ts";
import { currentNode } from "./progress.ts";
import { actOn, type Run } from "./run.ts";
import type { Member } from "./slots.ts";
import { memberOf, slotOfWorker } from "./slots.ts";

// How the run handles its workers' reports.

export const actions = {
  takeHandIn: actOn("worker.done", (run, { alias, signal }, out) => {
    const slot = slotOfWorker(run, alias);
    if (!slot) return;
    judgeInterventions(run, alias, "resolved");
    const { assignment } = slot;
    slot.assignment = null;
    const { kind, stage } = currentNode(run);
    const earlierPlan = JSON.stringify(run.plan);
    if (assignment) kind.onHandIn?.(run, stage, signal, slot, assignment);
    // A plan that needs approval is shown with the request for that.
    if (run.plan?.approved && JSON.stringify(run.plan) !== earlierPlan) announce(run, out, { kind: "plan" });
  }),

  takeSummary: actOn("worker.changed", (run, { alias, summary }, out) => {
    const member = memberOf(run, alias);
    if (!member) return;
    const { trouble } = summary;
    const isNew = JSON.stringify(trouble) !== JSON.stringify(member.trouble);
    if (summary.working && !member.working) judgeInterventions(run, alias, "acknowledged");
    // Only the first change of the checkout is announced. The final report lists them all.
    if (summary.checkoutChanges && !member.checkoutChanges)
      announce(run, out, { kind: "checkout_changed", alias, files: summary.checkoutChanges }, "none");
    Object.assign(member, summary);
    if (trouble && isNew && !run.end) takeCondition(run, out, member, trouble);
  }),

  takeUsage: actOn("worker.spent", (run, { alias, usage }) => {
    const member = memberOf(run, alias);
    if (member) member.usage = usage;
  }),

  takeRestart: actOn("worker.restarted", (run, { alias, reason, model }, out) => {
    announce(run, out, { kind: "restart", alias, reason, model });
  }),

  takeFallback: actOn("worker.fell_back", (run, { alias, failure, model }, out) => {
    run.cooldowns = { ...run.cooldowns, ...cooldownOf(failure) };
    announce(run, out, { kind: "fallback", alias, failure, model });
  }),
};

function takeCondition(run: Run, out: Outputs, member: Member, trouble: WorkerCondition): void {
  const isGone = member.retired && !slotOfWorker(run, member.alias)?.assignment;
  if (isGone || trouble.kind === "retrying") return;
  if (trouble.kind === "failed") run.cooldowns = { ...run.cooldowns, ...cooldownOf(trouble.failure) };
  if (trouble.kind === "stalled") {
    if (member.stalledIn === trouble.generation) return;
    member.stalledIn = trouble.generation;
  }
  if (trouble.kind !== "waiting" && trouble.kind !== "taken_over")
    judgeInterventions(run, member.alias, "still_problematic");

  announce(
    run,
    out,
    { kind: "condition", alias: member.alias },
    trouble.kind === "asked" ? "none" : "notice",
  );
  if (trouble.kind === "asked")
    askManager(run, out, { alias: member.alias, text: trouble.text, blocked: true });
}

/** An intervention is judged by what becomes of the assignment, whoever has it by then. */
function judgeInterventions(
  run: Run,
  alias: string,
  status: "acknowledged" | "resolved" | "still_problematic",
): void {
  const assignmentId = slotOfWorker(run, alias)?.assignment?.id;
  for (const each of run.interventions) {
    const isOpen = each.status === "pending" || each.status === "acknowledged";
    if (isOpen && assignmentId && each.assignmentId === assignmentId) each.status = status;
  }
}

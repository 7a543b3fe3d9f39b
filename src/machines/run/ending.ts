import { nounFor } from "../../contract/interventions.ts";
import { isDelivered } from "../../contract/landing.ts";
import type { Outputs } from "../commands.ts";
import { announce } from "./announce.ts";
import { cancelQuestions } from "./announcements.ts";
import type { InterventionEvent } from "./events.ts";
import { haltCommands, isRunning } from "./jobs.ts";
import { tellParent } from "./later-landing.ts";
import { countOutcome, currentNode, outcomeOf } from "./progress.ts";
import { act, actOn, type Run, when, whenOn } from "./run.ts";
import { tellTeam } from "./slots.ts";

export const guards = {
  isOver: when((run) => run.end !== null),
  isConfirming: when((run) => isRunning(run, "workspace.confirm")),
  stopsWithoutChange: whenOn(
    "workspace.confirm.done",
    (run, { result }) =>
      run.stopping !== null && (result.status === "taken_out" || result.status === "withdrawn"),
  ),
  stopsUnconfirmed: whenOn(
    "effect.failed",
    (run, { key }) =>
      run.stopping !== null && run.jobs.some((job) => job.key === key && job.type === "workspace.confirm"),
  ),
};

export const actions = {
  accept: act((run, out) => {
    // A change that was not delivered keeps its worktrees, for a later landing.
    if (!run.landing || isDelivered(run.landing)) run.removal ??= { force: false, result: null };
    end(run, out, "accepted", "");
  }),

  failToBegin: act((run, out) => end(run, out, "failed", run.fault ?? "")),

  failStage: act((run, out) => {
    const { kind, stage } = currentNode(run);
    const outcome = outcomeOf(run) ?? "";
    countOutcome(run);
    const own = kind.outcomes[outcome] === "fail" ? kind.failure?.(run, stage) : undefined;
    const feedback = own ? { userNote: own.account } : kind.feedback?.(run, stage);
    run.feedback = { failedChecks: [], findings: [], ...feedback };
    const why = stage.on?.[outcome] ? "the workflow ends the run there" : "no implementer comes before it";
    end(
      run,
      out,
      "failed",
      own?.reason ?? `The outcome of the stage ${stage.name} is "${outcome}", and ${why}.`,
    );
  }),

  cancelRun: actOn("intervene.cancel", (run, event, out) => {
    // A manager that cancels may be in the very turn that a question started.
    if (event.by !== "manager") cancelQuestions(run, out);
    end(run, out, "canceled", reasonOf(event));
  }),

  /** The host takes an unconfirmed change out of the user's files, so the run ends when it has answered. */
  stopConfirmation: actOn("intervene.cancel", (run, event, out) => {
    run.stopping = reasonOf(event);
    for (const { key, type } of run.jobs) if (type === "workspace.confirm") out.halt(key);
  }),

  finishStopping: act((run, out) => end(run, out, "canceled", run.stopping ?? "")),

  cancelWithoutManager: act((run, out) => end(run, out, "canceled", "The manager's session was deleted.")),
};

function reasonOf({ by, note }: InterventionEvent): string {
  return `Stopped by the ${nounFor(by)}${note ? `: ${note}` : "."}`;
}

function end(run: Run, out: Outputs, outcome: NonNullable<Run["end"]>["outcome"], reason: string): void {
  run.end = { outcome, reason, at: out.now };
  haltCommands(run, out);
  tellParent(run, out);
  tellTeam(run, out, { type: "dismiss" });
  // Wakes a model that started the run and waits for its end, unless the run was canceled or queued.
  const wakes = run.origin === "tool" && outcome !== "canceled" && !run.queue;
  announce(run, out, { kind: "end" }, wakes ? "wake" : "notice");
}

import { Action } from "../../../contract/interventions.ts";
import type { AttentionItem, PolicyDecision, RunStatus } from "../../../contract/status.ts";
import { inlineQuotes, oneLine } from "../../../contract/text.ts";
import { stopsOf } from "../../../machines/run/blockers.ts";
import type { Run } from "../../../machines/run/run.ts";
import { describeStop } from "./stops.ts";
import { attentionFor, escalationFor } from "./worker-conditions.ts";

type Advice = Pick<RunStatus, "attentionItems" | "recommendedActions" | "policyDecisions">;

const bySeverity = ["critical", "warning", "info"];

/**
 * What needs attention, the gravest first, and what to do about each. `storageItems` are what the run's context cannot
 * know of: a quarantined worker, or a disk that refuses commits.
 */
export function adviceFor(run: Run, storageItems: AttentionItem[] = []): Advice {
  const items = run.end
    ? run.fault !== null && run.removal !== null
      ? [describeStop(run, "fault")]
      : []
    : [
        ...storageItems,
        ...stopsOf(run).map((stop) => describeStop(run, stop)),
        ...run.members.flatMap((member) => attentionFor(run, member) ?? []),
      ];
  const attentionItems = items.sort(
    (a, b) => bySeverity.indexOf(a.severity) - bySeverity.indexOf(b.severity),
  );
  const policyDecisions = attentionItems.map((item) => decide(run, item));
  const recommendedActions = policyDecisions.flatMap(({ action, targetAlias, reason }) =>
    action ? [{ action, targetAlias, reason }] : [],
  );
  return { attentionItems, recommendedActions, policyDecisions };
}

function decide(
  run: Run,
  { kind, targetAlias, suggestedAction, reason: full }: AttentionItem,
): PolicyDecision {
  const reason = oneLine(inlineQuotes(full), 160);
  const action = Action.safeParse(suggestedAction).data;
  if (!action)
    return { mode: suggestedAction === "wait" ? "observe" : "manual_intervention", targetAlias, reason };

  // A fault is fixed for the whole run, even where it names a quarantined worker.
  if (kind === "fault") return { mode: "manual_intervention", action, reason };
  const next =
    targetAlias && kind !== "paused" && kind !== "taken_over" ? escalationFor(run, targetAlias) : undefined;
  if (!next) return { mode: "manual_intervention", action, targetAlias, reason };
  return next === "person"
    ? {
        mode: "escalate",
        targetAlias,
        reason: `Nothing has helped ${targetAlias}. A user must look at it.`,
      }
    : {
        mode: "escalate",
        action: next,
        targetAlias,
        reason: `${targetAlias} is still in trouble after an intervention.`,
      };
}

import type { FailureRecord } from "../../../contract/failures.ts";
import type { Action } from "../../../contract/interventions.ts";
import { nounFor } from "../../../contract/interventions.ts";
import type { AttentionItem } from "../../../contract/status.ts";
import { duration, listed, oneLine, quote } from "../../../contract/text.ts";
import type { Run } from "../../../machines/run/run.ts";
import type { Member } from "../../../machines/run/slots.ts";
import { slotOfWorker } from "../../../machines/run/slots.ts";
import type { WorkerCondition } from "../../../machines/worker/worker.ts";
import { itemIdOf } from "./item-id.ts";

type Description = Omit<AttentionItem, "targetAlias">;

/** What to try when the one before did not help. After the last, it is for a user. */
const escalationOrder: Action[] = ["nudge", "retry", "reassign"];

const RETRY = "`retry`, on another model if need be, or `reassign`.";
const CHANGE_MODEL = "`retry` or `reassign`, with another model.";

const failures: Record<string, { words: string; advice?: string; action?: Action }> = {
  provider_quota_limited: { words: "has reached a usage limit" },
  provider_rate_limited: { words: "is rate-limited" },
  provider_overloaded: { words: "finds the provider overloaded" },
  provider_network: { words: "cannot reach the provider" },
  provider_auth: {
    words: "is not logged in",
    advice: `Log in with \`opencode auth login\`, and restart OpenCode 1, which keeps the old key. Then ${RETRY}`,
  },
  provider_billing: { words: "is out of credit", advice: `Top up the account and ${RETRY}` },
  provider_model_unavailable: { words: "finds its model unavailable", advice: CHANGE_MODEL },
  provider_context_overflow: {
    words: "has overflowed its context, and compaction failed",
    advice:
      "`reassign` gives the work to a fresh session. Or `retry` with a model that has a larger context.",
    action: "reassign",
  },
  provider_invalid_request: {
    words: "had its request rejected",
    advice:
      "`reassign` gives the work to a fresh session, without what was rejected. Or `retry` with another model.",
    action: "reassign",
  },
  provider_no_response: { words: "gets no answer from the provider" },
  provider_empty_reply: { words: "gets empty replies" },
  provider_output_limit: { words: "keeps reaching its model's output limit", advice: CHANGE_MODEL },
};

/** What is the matter with one worker, if anything, with the way out. */
export function attentionFor(run: Run, member: Member): AttentionItem | undefined {
  const description = describe(run, member);
  const { alias, trouble } = member;
  // The same words, asked again after an answer, are another question.
  const answered = run.interventions.findLast(
    ({ action, targetAlias }) => targetAlias === alias && action !== "pause" && action !== "resume",
  );
  return (
    description && {
      id: itemIdOf(alias, description.kind, trouble, answered?.at),
      ...description,
      targetAlias: alias,
    }
  );
}

export function describeFailure(alias: string, failure: FailureRecord): string {
  const { failureKind, provider, model, resetAt, occurredAt } = failure;
  const words = failures[failureKind]?.words ?? "got an error from the provider";
  const reset = resetAt ? ` It resets at ${timeIn(Date.parse(resetAt), Date.parse(occurredAt))}.` : "";
  return `${alias} ${words} (${provider}/${model}).${reset}`;
}

/** Without a sandbox, nobody can tell a worker's edit of the user's files from the user's own. */
export function describeCheckoutChanges(alias: string, files: readonly string[]): string {
  const names = listed(files.map((file) => oneLine(file, 200)));
  return `Your checkout changed while ${alias} ran a command with no sandbox: ${names}. If that was not you, it was possibly the worker. Nothing was reverted.`;
}

/** What to try next where interventions have not helped with a worker's assignment. `person` when nothing is left. */
export function escalationFor(run: Run, alias: string): Action | "person" | undefined {
  const assignmentId = slotOfWorker(run, alias)?.assignment?.id;
  const tried = run.interventions.filter(
    (each) => assignmentId && each.assignmentId === assignmentId && each.status === "still_problematic",
  );
  if (tried.length === 0) return undefined;
  const position = Math.max(tried.length, ...tried.map(({ action }) => escalationOrder.indexOf(action) + 1));
  return escalationOrder[position] ?? "person";
}

function describe(run: Run, member: Member): Description | undefined {
  const { alias, retired, pausedBy, trouble } = member;
  if (retired) {
    if (!slotOfWorker(run, alias)?.assignment) return undefined;
    const reason = `${alias} was canceled before it finished its assignment.`;
    const advice = "`reassign` gives the assignment to a fresh worker.";
    return { kind: "worker_canceled", severity: "critical", reason, suggestedAction: "reassign", advice };
  }
  if (pausedBy) {
    const reason = `${alias} was paused by the ${nounFor(pausedBy)}.`;
    return {
      kind: "paused",
      severity: "info",
      reason,
      suggestedAction: "resume",
      advice: "`resume` lets it go on.",
    };
  }
  return trouble ? describeCondition(run, member, trouble) : undefined;
}

function describeCondition(run: Run, { alias, sessionID }: Member, trouble: WorkerCondition): Description {
  switch (trouble.kind) {
    case "asked":
      return {
        kind: "blocker",
        severity: "critical",
        reason: `${alias} needs help:\n${quote(trouble.text)}`,
        suggestedAction: "unblock",
        advice: "`unblock` with a note that answers it.",
        questions: trouble.options && [
          { question: trouble.text, options: trouble.options.map((label) => ({ label })) },
        ],
      };
    case "stuck":
      return {
        kind: "stuck",
        severity: "critical",
        reason: `${alias} is stuck. ${trouble.reason}`,
        suggestedAction: "retry",
        advice: "`retry`, perhaps on another model, or `unblock` with a note, or `reassign`.",
      };
    case "failed":
      return describeProviderFailure(alias, trouble.failure, trouble.resumeAt);
    case "retrying":
      return {
        kind: "provider_retry",
        severity: "info",
        reason: describeFailure(alias, trouble.failure),
        suggestedAction: "wait",
        advice: "OpenCode is trying again.",
      };
    case "waiting":
      return {
        kind: trouble.on,
        severity: "critical",
        reason: `${alias} waits for a user to answer a ${trouble.on === "permission" ? "permission request" : "question"}:\n${quote(trouble.what)}`,
        suggestedAction: "answer",
        advice: "Answer it in OpenCode, where it shows in the manager's session.",
        requestId: trouble.requestId,
        questions: trouble.questions,
      };
    case "taken_over":
      return {
        kind: "taken_over",
        severity: "warning",
        reason: `Delivery to ${alias} is paused. ${trouble.reason}`,
        suggestedAction: "resume",
        advice: `You can \`resume\` it, or type /relay-resume ${sessionID}`,
      };
    case "stalled":
      return {
        kind: "stalled",
        severity: "warning",
        reason: `${alias} has shown no activity for ${duration(run.settings.stallAfter)}, ${trouble.tool ? `running ${trouble.tool}` : "waiting for its model"}.`,
        suggestedAction: "nudge",
        advice: `${trouble.tool ? "Its turn is left running." : "If that lasts, it is asked again by itself."} If it hangs, \`nudge\` with interrupt, or \`retry\`.`,
      };
  }
}

function describeProviderFailure(
  alias: string,
  failure: FailureRecord,
  resumeAt: number | undefined,
): Description {
  const summary = describeFailure(alias, failure);
  if (resumeAt) {
    return {
      kind: "provider_failure",
      severity: "warning",
      reason: summary,
      suggestedAction: "wait",
      advice: `It tries again by itself at ${timeIn(resumeAt, Date.parse(failure.occurredAt))}. To go on sooner, \`retry\` with another model.`,
      resumeAt: new Date(resumeAt).toISOString(),
    };
  }
  const { advice = RETRY, action = "retry" } = failures[failure.failureKind] ?? {};
  return {
    kind: "provider_failure",
    severity: "critical",
    reason: failure.details ? `${summary}\n${quote(failure.details)}` : summary,
    suggestedAction: action,
    advice,
  };
}

function timeIn(at: number, from: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC (${duration(at - from)} after the failure)`;
}

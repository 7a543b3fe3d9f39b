import { fallsShort, type RunStatus } from "../../contract/status.ts";
import { clip } from "../../contract/text.ts";

/** The status for a model, which pays for every byte: it lacks what says nothing, and what it would read twice. */
export function presentStatus(status: RunStatus): object {
  const { outcome, nextStep, detail, stages, task } = status;
  const shown = {
    // First, so that a model does not take `"status": "completed"` for delivered work.
    ...(fallsShort(outcome) && { outcome, nextStep }),
    ...status,
    task: detail ? task : clip(task, 160),
    // `state` names the current one.
    stages: detail && stages,
    workers: status.workers.map(({ toolCalls: _, ...worker }) => worker),
    checks: status.checks.map((check) => ({
      ...check,
      newFailures: check.status === "passed" ? undefined : check.newFailures,
      oldFailures: check.oldFailures || undefined,
    })),
    detail: detail?.report ? { ...detail, answer: undefined } : detail,
  };
  const isEmpty = (value: unknown): boolean => Array.isArray(value) && value.length === 0;
  return Object.fromEntries(Object.entries(shown).filter(([, value]) => !isEmpty(value)));
}

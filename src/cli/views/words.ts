import type { Label } from "../../contract/labels.ts";
import type { CheckStatus, RunStatus, StepStatus } from "../../contract/status.ts";
import { type Usage, usageFigures } from "../../contract/usage.ts";

// What the terminal calls the charts' states, for the redrawn view and the plain lines alike.

const stages: Record<string, Label> = {
  ready: { words: "setting up", tone: "active" },
  blocker: { words: "blocked", tone: "warning" },
  paused: { words: "paused", tone: "warning" },
  "final-acceptance-pass": { words: "accepted", tone: "good" },
  canceled: { words: "canceled", tone: "bad" },
  failed: { words: "failed", tone: "bad" },
};

const checkTones = {
  pending: "waiting",
  passed: "good",
  waived: "warning",
  failed: "bad",
  timed_out: "bad",
} as const;

export function stageOf({ state }: RunStatus): Label {
  const [top = "", inner = top] = typeof state === "string" ? [state] : Object.entries(state).flat();
  return stages[top] ?? { words: inner, tone: "active" };
}

export function stepLabel(state: StepStatus["state"], { status }: RunStatus): Label {
  if (state === "waiting" || state === "merged")
    return { words: state, tone: state === "merged" ? "good" : "waiting" };
  return status === "in_progress" ? { words: state, tone: "active" } : { words: "begun", tone: "waiting" };
}

export function checkLabel({ status }: CheckStatus, run: RunStatus): Label {
  if (status === "pending" && stageOf(run).words === "checking") return { words: "running", tone: "active" };
  return { words: status.replace("_", " "), tone: checkTones[status] };
}

export function spending(usage: Usage): string {
  return usageFigures(usage).join(" · ");
}

import type { CheckResult, Failure } from "./checks.ts";
import type { Confirmation } from "./landing.ts";
import { dotted } from "./states.ts";
import type { CheckStatus, Outcome, RunStatus, StageStatus, StepStatus, WorkerStatus } from "./status.ts";
import { dollars } from "./text.ts";
import type { Usage } from "./usage.ts";

// What the command, the sidebar and the page all call the condition of a run and of its parts.
// It imports no schema, since the page's content security policy forbids the code that zod generates.

export type Tone = "waiting" | "active" | "good" | "warning" | "bad";

export interface Label {
  readonly words: string;
  readonly tone: Tone;
}

export const marks: Record<Tone, string> = { waiting: "○", active: "●", good: "✓", warning: "!", bad: "✗" };

const outcomes: Record<Outcome, Label> = {
  applied: { words: "accepted", tone: "good" },
  committed: { words: "committed", tone: "good" },
  not_committed: { words: "not committed", tone: "warning" },
  undone: { words: "undone", tone: "waiting" },
  on_branch: { words: "accepted", tone: "good" },
  as_patch: { words: "accepted", tone: "good" },
  unchanged: { words: "accepted", tone: "good" },
  answered: { words: "answered", tone: "good" },
  not_applied: { words: "not applied", tone: "warning" },
  canceled: { words: "canceled", tone: "waiting" },
  failed: { words: "failed", tone: "bad" },
};

/** How a run ended, what holds it up, or else the name of its stage. */
export function runLabel(
  run: Pick<RunStatus, "status" | "state" | "outcome"> & { waived?: string[] | boolean },
): Label {
  const { status, state, outcome, waived } = run;
  if (outcome && waived && outcomes[outcome].tone === "good")
    return { words: `${outcomes[outcome].words} with waivers`, tone: "warning" };
  if (outcome) return outcomes[outcome];
  if (status === "queued") return { words: status, tone: "waiting" };
  if (status === "blocked" || status === "paused") return { words: status, tone: "warning" };
  const [, stage = "setting up"] = dotted(state).split(".");
  return { words: stage, tone: "active" };
}

/** The stage that a run is in, is held up in, or has stopped in. */
export function currentStage({ stages }: Pick<RunStatus, "stages">): StageStatus | undefined {
  return stages.find(({ state }) => state === "current");
}

export function stageLabel({ name, state }: StageStatus, run: RunStatus): Label {
  if (state === "current") return { words: name, tone: runLabel(run).tone };
  return { words: name, tone: state === "done" ? "good" : "waiting" };
}

const workerStates: Record<string, Label> = {
  ready: { words: "ready", tone: "waiting" },
  progress: { words: "working", tone: "active" },
  blocker: { words: "blocked", tone: "warning" },
  done: { words: "done", tone: "good" },
  // Only a whole run is called accepted.
  "final-acceptance-pass": { words: "approved", tone: "good" },
};

export function workerLabel({ state, health }: WorkerStatus): Label {
  if (health === "ok") return workerStates[state] ?? { words: state, tone: "waiting" };
  return { words: health, tone: health === "failed" ? "bad" : health === "retired" ? "waiting" : "warning" };
}

export function stepLabel(state: StepStatus["state"], { status, outcome }: RunStatus): Label {
  if (state === "merged" || state === "built") return { words: state, tone: "good" };
  if (state === "dropped") return { words: state, tone: "waiting" };
  if (state === "waiting") return { words: outcome ? "not begun" : state, tone: "waiting" };
  if (status === "in_progress") return { words: state, tone: "active" };
  return { words: outcome ? "stopped" : "begun", tone: "waiting" };
}

const checkTones: Record<CheckStatus["status"], Tone> = {
  pending: "waiting",
  passed: "good",
  waived: "warning",
  failed: "bad",
  timed_out: "bad",
};

export function checkLabel({ status, newFailures }: CheckStatus, run: RunStatus): Label {
  if (status === "pending" && run.status === "in_progress" && currentStage(run)?.kind === "check")
    return { words: "running", tone: "active" };
  if (status === "pending" && run.outcome) return { words: "not run", tone: "waiting" };
  const isBaseline = run.attentionItems.some(({ kind }) => kind === "already_failing");
  if (status === "failed" && newFailures === 0 && !isBaseline)
    return { words: "failed as before", tone: "warning" };
  return { words: status.replace("_", " "), tone: checkTones[status] };
}

/** As in "12 passed, 2 failed (1 new)". Empty for a check that is judged as a whole. */
export function testCounts({ tests, newFailures, oldFailures }: CheckStatus): string {
  if (!tests) return "";
  const ofThem = oldFailures && newFailures ? ` (${newFailures} new)` : "";
  return [
    `${tests.passed} passed`,
    tests.failed > 0 && `${tests.failed} failed${ofThem}`,
    tests.skipped > 0 && `${tests.skipped} skipped`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** The tests of a check that a user should know of, the gravest first. */
export function notableTests({ comparison }: Pick<CheckStatus, "comparison">): (Failure & Label)[] {
  if (!comparison) return [];
  const { newFailures, missing, unproven, oldFailures, flaky } = comparison;
  const as = (tests: (Failure | string)[], words: string, tone: Tone): (Failure & Label)[] =>
    tests.map((test) => ({
      ...(typeof test === "string" ? { name: test, message: "" } : test),
      words,
      tone,
    }));
  return [
    ...as(newFailures, "fails", "bad"),
    ...missing.flatMap((test) => as([test], lossOf({ comparison }, test), "warning")),
    ...as(unproven, "passes only as changed", "warning"),
    ...as(flaky, "flaky", "warning"),
    ...as(oldFailures, "failed before", "waiting"),
  ];
}

export const confirmationLabels: Record<Confirmation["status"], Label> = {
  passed: { words: "confirmed in your directory", tone: "good" },
  failed_alike: { words: "fails in your directory, with or without the change", tone: "warning" },
  taken_out: { words: "failed in your directory, so the change was taken out", tone: "bad" },
  withdrawn: { words: "not confirmed in your directory, so the change was taken out", tone: "warning" },
};

/** For a cell of a list: dollars, or tokens where they have no price. */
export function shortUsage({ cost, tokens }: Usage): string {
  return cost > 0 || tokens === 0 ? dollars(cost) : `${tokens.toLocaleString("en")} tokens`;
}

/** How long a run has taken by this time, without its pauses. */
export function elapsedMs(detail: NonNullable<RunStatus["detail"]>, now: number): number {
  const { startedAt, endedAt, pausedAt, pausedMs = 0 } = detail;
  const stoppedAt = pausedAt ?? endedAt;
  return (stoppedAt ? Date.parse(stoppedAt) : now) - Date.parse(startedAt) - pausedMs;
}

/** What has happened to one of a check's missing tests, to follow its name. */
export function lossOf({ comparison }: Pick<CheckResult, "comparison">, test: string): string {
  return comparison?.loosened?.includes(test) ? "was loosened, and fails as it was" : "no longer runs";
}

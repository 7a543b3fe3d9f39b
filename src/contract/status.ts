import { z } from "zod";
import { CheckResult } from "./checks.ts";
import { RemoteRun } from "./cluster.ts";
import { FailureRecord } from "./failures.ts";
import { Action, Authority, Intervention } from "./interventions.ts";
import { Committing, Confirmation, Landing } from "./landing.ts";
import { ToolCallSummary } from "./live-work.ts";
import { Proposal } from "./pull-requests.ts";
import { ReportParts } from "./report.ts";
import { ReportedProgress } from "./signals.ts";
import { Question } from "./turns.ts";
import { Usage } from "./usage.ts";
import { Changes, CommandResult, Removal } from "./workspace.ts";

export const AttentionItem = z.object({
  /** Changes with what the item is about. An intervention that gives it as `itemId` is refused once it has. */
  id: z.string().optional(),
  kind: z.enum([
    "blocker",
    "stuck",
    "provider_failure",
    "provider_retry",
    "permission",
    "question",
    "stalled",
    "taken_over",
    "paused",
    "worker_canceled",
    "command_approval",
    "plan_approval",
    "approval",
    "setup_failed",
    "already_failing",
    "rounds_used",
    "tree_changed",
    "tests_changed",
    "budget",
    "fault",
    "host_away",
    "storage",
  ]),
  severity: z.enum(["info", "warning", "critical"]),
  targetAlias: z.string().optional(),
  reason: z.string(),
  /** `wait` means that it fixes itself, and `answer` that OpenCode is showing a prompt. */
  suggestedAction: z.enum([...Action.options, "wait", "answer", "reopen", "cleanup"]),
  /** What the user can do, as a sentence. */
  advice: z.string(),
  /** When a wait ends. */
  resumeAt: z.string().optional(),
  /** OpenCode's id of a permission request or question. */
  requestId: z.string().optional(),
  /** What a worker asks, where it offers answers. */
  questions: z.array(Question).optional(),
});
export type AttentionItem = z.infer<typeof AttentionItem>;

export const WorkerStatus = z.object({
  alias: z.string(),
  role: z.string(),
  sessionID: z.string().optional(),
  /** The top-level state of the worker's chart. */
  state: z.string(),
  health: z.enum(["ok", "retrying", "stalled", "waiting", "blocked", "failed", "paused", "retired"]),
  model: z.string(),
  lastNote: z.string().optional(),
  ...ReportedProgress.shape,
  failure: FailureRecord.optional(),
  usage: Usage,
  /** The tool call that it is in, as in `bash npm test`. */
  action: z.string().optional(),
  /** With `detail`. */
  toolCalls: z.array(ToolCallSummary).optional(),
  id: z.string().optional(),
  directory: z.string().optional(),
});
export type WorkerStatus = z.infer<typeof WorkerStatus>;

export const StepStatus = z.object({
  id: z.string(),
  title: z.string(),
  /** A candidate is `built` until one is chosen, and then `merged` or `dropped`. */
  state: z.enum(["waiting", "working", "merging", "merged", "built", "dropped"]),
  worker: z.string().optional(),
  dependsOn: z.array(z.string()).optional(),
  /** With `detail`. */
  instructions: z.string().optional(),
  note: z.string().optional(),
});
export type StepStatus = z.infer<typeof StepStatus>;

export const CheckStatus = CheckResult.partial().extend({
  command: z.string(),
  /** How many failures are new, and how many were there before the change. */
  newFailures: z.number().optional(),
  oldFailures: z.number().optional(),
  status: z.enum([...CommandResult.shape.status.options, "pending", "waived"]),
});
export type CheckStatus = z.infer<typeof CheckStatus>;

export const PolicyDecision = Intervention.partial().extend({
  mode: z.enum(["observe", "manual_intervention", "escalate"]),
  reason: z.string(),
});
export type PolicyDecision = z.infer<typeof PolicyDecision>;

export const InterventionOutcome = Intervention.extend({
  by: Authority,
  at: z.string(),
  status: z.enum(["pending", "acknowledged", "resolved", "still_problematic"]),
});
export type InterventionOutcome = z.infer<typeof InterventionOutcome>;

export const RecentEvent = z.object({
  seq: z.number(),
  at: z.string(),
  type: z.string(),
  alias: z.string().optional(),
});
export type RecentEvent = z.infer<typeof RecentEvent>;

export const StageStatus = z.object({
  name: z.string(),
  kind: z.string(),
  state: z.enum(["waiting", "current", "done"]),
});
export type StageStatus = z.infer<typeof StageStatus>;

/**
 * How a run ended. `not_applied` is accepted work that could not be delivered as asked, and `not_committed` is in the
 * user's files but lacks the commit that was asked for. `undone` is both a change that was taken out and the run that did so.
 */
export const Outcome = z.enum([
  "applied",
  "committed",
  "not_committed",
  "undone",
  "on_branch",
  "as_patch",
  "not_applied",
  "answered",
  "unchanged",
  "canceled",
  "failed",
]);
export type Outcome = z.infer<typeof Outcome>;

/** Whether a run that ended so has its change in the user's files. */
export function isInFiles(outcome: Outcome | undefined): boolean {
  return outcome === "applied" || outcome === "committed" || outcome === "not_committed";
}

/** Whether a run that ended so was accepted, but not delivered as asked. */
export function fallsShort(outcome: Outcome | undefined): boolean {
  return outcome === "not_applied" || outcome === "not_committed";
}

export const RunStatus = z.object({
  runId: z.string(),
  roomCode: z.string(),
  task: z.string(),
  /** Later changes of the task, oldest first. */
  amendments: z.array(z.string()).optional(),
  /** The run that this one follows up. */
  follows: z.string().optional(),
  status: z.enum(["queued", "ready", "in_progress", "blocked", "paused", "completed", "failed", "canceled"]),
  outcome: Outcome.optional(),
  /** How the run stands, in one line. */
  summary: z.string(),
  /** Until a queued run has its turn. Position 1 is next. `isHeld`: the turn will not come without the user. */
  queue: z.object({ position: z.number(), waitsFor: z.string(), isHeld: z.boolean() }).optional(),
  /** For a user: the tasks that wait in the project's queue, the next first. */
  upcoming: z.array(z.object({ runId: z.string(), task: z.string() })).optional(),
  workflow: z.string(),
  /** Those of the workflow and the landing. The engine's other stages are listed only while the run is in them. */
  stages: z.array(StageStatus),
  /** The value of the run's chart, such as `{"progress": "checking"}`. */
  state: z.union([z.string(), z.record(z.string(), z.string())]),
  managerSessionID: z.string(),
  workers: z.array(WorkerStatus),
  steps: z.array(StepStatus),
  checks: z.array(CheckStatus),
  /** The failing or missing tests, and the commands, without which the user has let the change pass. */
  waived: z.array(z.string()).optional(),
  /** Rounds of rework so far. */
  round: z.number(),
  usage: Usage,
  attentionItems: z.array(AttentionItem),
  recommendedActions: z.array(Intervention.extend({ reason: z.string() })),
  policyDecisions: z.array(PolicyDecision),
  interventionOutcomes: z.array(InterventionOutcome),
  recentEvents: z.array(RecentEvent),
  nextStep: z.string(),
  /** Only for a run of the cluster. */
  remote: RemoteRun.optional(),
  /** Only when asked for. */
  detail: z
    .object({
      project: z.string(),
      startedAt: z.string(),
      endedAt: z.string().optional(),
      /** How long its earlier pauses took, and since when it is paused. */
      pausedMs: z.number().optional(),
      pausedAt: z.string().optional(),
      maxRounds: z.number(),
      plan: z.string().optional(),
      findings: z.array(z.string()),
      changes: Changes.optional(),
      branch: z.string().optional(),
      /** The message for a commit of the whole change. Its first line is the subject. */
      commitMessage: z.string().optional(),
      /** What its pull request is to say, if a worker of the cluster opens that. */
      proposal: Proposal.optional(),
      landing: Landing.optional(),
      confirmation: Confirmation.optional(),
      committing: Committing.optional(),
      /** The run that takes this one's change out, or has done so. */
      undoneBy: z.string().optional(),
      /** The run whose change this one delivers, or takes out. */
      parentRunId: z.string().optional(),
      /** The run that delivers this one's change, or has done so. */
      landedBy: z.string().optional(),
      /** Every intervention that a user could make now. */
      possibleActions: z.array(Intervention),
      /** Whether the host still has something to finish, such as removing worktrees or stopping a turn. */
      windingDown: z.boolean(),
      /** The whole answer of a stage that answered. The report quotes it. */
      answer: z.string().optional(),
      report: z.string().optional(),
      /** Only for a run of the cluster, whose workers add to the report. */
      reportParts: ReportParts.optional(),
      /** The unlanded work that stays, once the run's worktrees have been removed. */
      kept: Removal.omit({ worktrees: true }).optional(),
    })
    .optional(),
});
export type RunStatus = z.infer<typeof RunStatus>;

export function isOver({ status }: Pick<RunStatus, "status">): boolean {
  return status === "completed" || status === "failed" || status === "canceled";
}

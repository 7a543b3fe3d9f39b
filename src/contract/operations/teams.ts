import { z } from "zod";
import { ClusterTerms } from "../cluster.ts";
import { Action, actions, LaterAction, laterActions } from "../interventions.ts";
import { ReportParts } from "../report.ts";
import { CallerTerms, LandMode, LaterLanding, RunChoices, RunRequest } from "../runs.ts";
import { RunStatus } from "../status.ts";
import { ReadWorkflow } from "../workflows.ts";
import { choice, count, flag, list, name, text } from "./arguments.ts";
import type { Operation } from "./operation.ts";

const whichRun = z.strictObject({ runId: name.optional(), roomCode: name.optional() });

export const Started = RunStatus.pick({
  runId: true,
  roomCode: true,
  managerSessionID: true,
  status: true,
  queue: true,
}).extend({
  /** The ignored `.env` files that setup and checks get and workers do not. */
  envFiles: z.array(z.string()).optional(),
  /** What the user must be told at once: what the run will do in their own directory, and what its models cannot do. */
  notices: z.array(z.string()).optional(),
});
export type Started = z.infer<typeof Started>;

const Intervened = RunStatus.pick({ runId: true, status: true, nextStep: true }).extend({
  action: z.union([Action, LaterAction]),
  targetAlias: z.string().optional(),
  changed: z.string(),
});

/** The one tool that is no operation of the hub: the host prepares the run, and then calls `run_create`. */
export const teamStart = {
  summary: "Hand a coding task to a team. Only if the user asks for one.",
  input: z.strictObject({
    task: text,
    workflow: name.optional(),
    follows: name.optional().describe("Run to go on from"),
    queue: flag.optional().describe("After open runs"),
  }),
};

export const teamOperations = {
  workflow_read: {
    summary: "Check the text of a workflow file, and return the workflow.",
    callers: ["host"],
    input: z.strictObject({ name: z.string(), path: z.string(), text: text.default("") }),
    output: ReadWorkflow,
  },
  run_create: {
    summary: "Create a run that a host has prepared.",
    callers: ["host"],
    input: RunRequest.extend({ task: text }),
    output: Started,
  },
  run_launch: {
    summary:
      "Start a run in the OpenCode that was started with this ticket, or in the one that host_find named.",
    callers: ["person", "agent"],
    input: z.strictObject({
      ticket: name.optional(),
      hostId: name.optional(),
      task: text,
      model: name.optional(),
      ...RunChoices.shape,
      ...CallerTerms.shape,
      queue: flag.optional(),
      landing: LaterLanding.optional(),
      follows: name.optional(),
      ...ClusterTerms.shape,
    }),
    output: Started,
  },
  run_adopt: {
    summary: "Hand a run whose OpenCode is gone to the one that was started with this ticket.",
    callers: ["person", "agent"],
    input: z.strictObject({ ticket: name, runId: name }),
    output: Started,
  },
  run_find_change: {
    summary:
      "Find the run whose change is to be landed, or with `undo` taken out, or say why that cannot be.",
    callers: ["person", "agent"],
    input: z.strictObject({ runId: name.optional(), ...LaterLanding.omit({ parentRunId: true }).shape }),
    output: RunStatus,
  },
  run_find_followed: {
    summary: "Find the run that a follow-up would go on from.",
    callers: ["host", "person", "agent"],
    input: z.strictObject({ runId: name.optional() }),
    output: z.object({
      runId: z.string(),
      project: z.string(),
      land: LandMode,
      patchOnly: z.boolean().optional(),
    }),
  },

  run_report: {
    summary: "Give the report of a local run that is over, in its parts.",
    callers: ["person"],
    input: z.strictObject({ runId: name }),
    output: ReportParts,
  },
  run_list: {
    summary: "List runs, newest first.",
    callers: ["person"],
    input: z.strictObject({
      limit: count.default(50),
      offset: count.default(0),
      open: flag.optional(),
      project: name.optional(),
      /** Only the runs of the OpenCode that was started with this ticket. */
      ticket: name.optional(),
      detail: flag.optional(),
    }),
    output: z.object({
      runs: z.array(RunStatus),
      /** The runs of this page that cannot be restored. */
      setAside: z.array(z.string()),
      total: z.number(),
      /** Why the cluster's runs are missing. */
      clusterError: z.string().optional(),
    }),
  },
  team_status: {
    summary: "Show a team run's state. Never poll.",
    callers: ["model", "person", "agent"],
    input: whichRun.extend({ detail: flag.optional() }),
    output: RunStatus,
  },
  team_intervene: {
    summary:
      "Steer a team run, or one worker (targetAlias). amend: change the task, with note. unblock: answer a blocked worker, or send a plan back, with note. nudge: add a note for its next turn, or now with interrupt. retry: redo the assignment or failed operation, on model if given. reassign: give it to a fresh worker, or handoffTo. pause, resume: stop, go on. cancel: end for good. The user is asked about these: approve (a plan or command), waive (a failing check), extend (rounds or budget), undo (a landed change), land (deliver one, or put it back).",
    callers: ["model", "person", "agent"],
    input: z.strictObject({
      action: choice([...actions, ...laterActions]),
      targetAlias: name.optional(),
      note: text.optional(),
      handoffTo: name.optional(),
      model: name.optional(),
      interrupt: flag.optional(),
      deliverables: list.optional(),
      tests: list.optional().describe("Failing tests to waive"),
      itemId: name.optional().describe("The attention item answered"),
      ...whichRun.shape,
    }),
    output: Intervened,
  },
  permission_reply: {
    summary: "Allow a worker's permission request once, or reject it.",
    callers: ["person"],
    input: z.strictObject({ runId: name, itemId: name, allow: flag }),
    output: Intervened.pick({ changed: true }),
  },
  team_apply_policy: {
    summary: "Carry out one of the policyDecisions that the status offers.",
    callers: ["model", "person"],
    input: z.strictObject({
      action: choice(actions),
      targetAlias: name.optional(),
      itemId: name.optional(),
      ...whichRun.shape,
    }),
    output: Intervened,
  },
  team_cleanup: {
    summary:
      "Remove a finished run's worktrees, or one idle worker. force drops unlanded work, if the user agrees.",
    callers: ["model", "person"],
    input: z.strictObject({ targetAlias: name.optional(), force: flag.optional(), ...whichRun.shape }),
    output: z.object({ runId: z.string(), cleaned: z.array(z.string()), note: z.string().optional() }),
  },
} as const satisfies Record<string, Operation>;

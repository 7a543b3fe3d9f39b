import { z } from "zod";
import { CheckResult, Evidence, Failure, FailureBefore } from "./checks.ts";
import { PlanStep } from "./signals.ts";
import { Changes } from "./workspace.ts";

export const Attachment = z.object({ url: z.string(), mime: z.string(), filename: z.string().optional() });
export type Attachment = z.infer<typeof Attachment>;

/** A step, with what its worker said on handing it in. */
const StepNote = z.object({
  title: z.string(),
  instructions: z.string(),
  note: z.string(),
  unchanged: z.boolean(),
  /** Set on a tester's step: it wrote tests, or answered a dispute in one of two ways. */
  tester: z.enum(["wrote", "stood_by", "changed"]).optional(),
});
export type StepNote = z.infer<typeof StepNote>;

/** A check's result, with what in it keeps the change from being accepted. */
export const FailedCheck = CheckResult.extend({
  failures: z.array(Failure).optional(),
  /** Tests that no longer run. */
  missing: z.array(z.string()).optional(),
  /** Formerly failing tests whose original form still fails. */
  unproven: z.array(Failure).optional(),
});
export type FailedCheck = z.infer<typeof FailedCheck>;

/** Why a stage sent the work back. */
export const Feedback = z.object({
  failedChecks: z.array(FailedCheck),
  findings: z.array(z.string()),
  /** The checks failed in the user's own directory. */
  inProject: z.boolean().optional(),
  /** What failed is one of the user's commit hooks. */
  inHook: z.boolean().optional(),
  /** Ignored files that a worker wrote, and that the checks therefore did not see. */
  leftOut: z.array(z.string()).optional(),
  /** The files that changed in the user's tree, and with which the checks then failed. */
  movedFiles: z.array(z.string()).optional(),
  /** With no `runs`, the conflict is with the user's edits. */
  conflict: z.object({ files: z.array(z.string()), runs: z.array(z.string()) }).optional(),
  userNote: z.string().optional(),
  /** The user would not let the missing or unproven tests pass. */
  testsRefused: z.boolean().optional(),
});
export type Feedback = z.infer<typeof Feedback>;

/** A piece of a stage's own brief: the workflow's words, or what they insert, which is somebody else's. */
export const Passage = z.object({ text: z.string(), quoted: z.boolean() });
export type Passage = z.infer<typeof Passage>;

/** Words for a worker from the manager, the user or a teammate. */
export const Note = z.object({ from: z.string(), text: z.string() });
export type Note = z.infer<typeof Note>;

/** What a run is told of the one before it. */
export const EarlierRun = z.object({
  runId: z.string(),
  /** Its task, after those of the runs that it followed up. */
  tasks: z.array(z.string()),
  outcome: z.string(),
  plan: z.string(),
  answer: z.string(),
  findings: z.array(z.string()),
  changes: Changes.optional(),
  /** This run follows it up. Otherwise it was only the last one in the same chat. */
  isParent: z.boolean().optional(),
  /** Its work had not landed, so this run began with it. */
  carried: z.boolean().optional(),
});
export type EarlierRun = z.infer<typeof EarlierRun>;

/** What a worker is shown so that it can give the commit message: the repository's style, and the message so far. */
export const CommitPrompt = z.object({ subjects: z.array(z.string()), message: z.string().optional() });
export type CommitPrompt = z.infer<typeof CommitPrompt>;

const brief = <Kind extends string>(kind: Kind) =>
  z.object({
    kind: z.literal(kind),
    task: z.string(),
    /** Later changes of the task, oldest first. */
    amendments: z.array(Note).optional(),
    earlier: EarlierRun.optional(),
    passages: z.array(Passage).optional(),
    /** The tests and checks that failed before any change: those that the task is to fix, and the others. */
    toFix: z.array(z.string()).optional(),
    oldFailures: z.array(z.string()).optional(),
    /** The tester's files, and how they fail on the old code. */
    locked: z.object({ files: z.array(z.string()), failures: z.array(Failure) }).optional(),
    commit: CommitPrompt.optional(),
  });

/** All that a worker needs for an assignment, even in a session that has seen nothing else. */
export const Brief = z.discriminatedUnion("kind", [
  brief("plan").extend({
    conversation: z.string(),
    attachments: z.array(Attachment),
    checks: z.array(z.string()),
    parallel: z.boolean(),
  }),
  brief("implement").extend({
    plan: z.string(),
    /** Without one, the implementer does the whole task, and gets what a planner would. */
    step: PlanStep.optional(),
    conversation: z.string().optional(),
    attachments: z.array(Attachment).optional(),
    otherSteps: z.array(z.string()),
    buildsOn: z.array(StepNote),
    checks: z.array(z.string()),
    envFiles: z.array(z.string()).optional(),
  }),
  brief("rework").extend({
    ...Feedback.shape,
    steps: z.array(StepNote),
    round: z.number(),
    maxRounds: z.number(),
    /** It is for a stronger model, in a fresh session. */
    takesOver: z.boolean().optional(),
    /** The work came back because the task was amended. */
    amended: z.boolean().optional(),
    envFiles: z.array(z.string()).optional(),
  }),
  brief("review").extend({
    plan: z.string(),
    steps: z.array(StepNote),
    changes: Changes,
    /** The commit from which the change starts. Unset in place, where the reviewer's git does not have it. */
    base: z.string().optional(),
    checks: z.array(CheckResult),
    evidence: Evidence.optional(),
    waived: z.array(z.string()),
    earlierFindings: z.array(z.string()),
    changedSinceLastReview: z.array(z.string()),
    /** New files that neither the task nor the plan names. */
    unplannedFiles: z.array(z.string()).optional(),
    /** Tests that no longer run, with the implementer's reasons. */
    removedTests: z.array(z.object({ name: z.string(), reason: z.string() })).optional(),
  }),
  brief("reproduce").extend({
    conversation: z.string(),
    attachments: z.array(Attachment),
    checks: z.array(z.string()),
    envFiles: z.array(z.string()).optional(),
    /** Why the tests have come back: the checks passed with them, other files were changed, or they are disputed. */
    passed: z.array(CheckResult).optional(),
    notTests: z.array(z.string()).optional(),
    dispute: z.string().optional(),
  }),
  brief("select").extend({
    candidates: z.array(
      z.object({
        label: z.string(),
        changes: Changes,
        checks: z.array(CheckResult),
        evidence: Evidence.optional(),
        inOthersTests: z.array(z.object({ label: z.string(), failures: z.array(FailureBefore) })),
      }),
    ),
  }),
  /** Any other brief. The template `brief-<template>.md` gets each of `texts`, quoted. */
  brief("template").extend({
    template: z.string().regex(/^[a-z-]+$/),
    texts: z.record(z.string(), z.string()),
    attachments: z.array(Attachment).optional(),
  }),
]);
export type Brief = z.infer<typeof Brief>;

/** Why a worker is prompted again about the same assignment. */
export const FollowUp = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("reminder"), reason: z.string() }),
  z.object({ kind: z.literal("go_on") }),
  z.object({ kind: z.literal("interrupted") }),
  z.object({ kind: z.literal("amended") }),
  z.object({ kind: z.literal("truncated") }),
  z.object({ kind: z.literal("repeated"), what: z.string() }),
  z.object({ kind: z.literal("restarted") }),
  z.object({ kind: z.literal("handover"), from: z.string(), lastNote: z.string() }),
  z.object({ kind: z.literal("unchanged") }),
  z.object({ kind: z.literal("conflict"), files: z.array(z.string()) }),
  z.object({ kind: z.literal("restored"), files: z.array(z.string()) }),
  z.object({ kind: z.literal("locked"), files: z.array(z.string()) }),
  z.object({ kind: z.literal("new_files"), files: z.array(z.string()) }),
  z.object({ kind: z.literal("already_failing"), checks: z.array(FailedCheck) }),
  z.object({ kind: z.literal("plan_sent_back"), note: z.string() }),
  z.object({ kind: z.literal("consent"), tests: z.array(z.string()) }),
]);
export type FollowUp = z.infer<typeof FollowUp>;

import { z } from "zod";
import { PlanStep } from "./signals.ts";
import { Changes, CommandResult } from "./workspace.ts";

export const Attachment = z.object({ url: z.string(), mime: z.string(), filename: z.string().optional() });
export type Attachment = z.infer<typeof Attachment>;

/** A step, with what its implementer said on handing it in. */
const StepNote = z.object({
  title: z.string(),
  instructions: z.string(),
  note: z.string(),
  unchanged: z.boolean(),
});
export type StepNote = z.infer<typeof StepNote>;

/** All that a worker needs for an assignment, even in a session that has seen nothing else. */
export const Brief = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("plan"),
    task: z.string(),
    conversation: z.string(),
    attachments: z.array(Attachment),
    checks: z.array(z.string()),
    parallel: z.boolean(),
  }),
  z.object({
    kind: z.literal("implement"),
    task: z.string(),
    plan: z.string(),
    step: PlanStep,
    otherSteps: z.array(z.string()),
    buildsOn: z.array(StepNote),
    checks: z.array(z.string()),
    envFiles: z.array(z.string()).optional(),
  }),
  z.object({
    kind: z.literal("rework"),
    task: z.string(),
    steps: z.array(StepNote),
    round: z.number(),
    maxRounds: z.number(),
    failedChecks: z.array(CommandResult),
    findings: z.array(z.string()),
    envFiles: z.array(z.string()).optional(),
  }),
  z.object({
    kind: z.literal("review"),
    task: z.string(),
    plan: z.string(),
    steps: z.array(StepNote),
    changes: Changes,
    checks: z.array(CommandResult),
    waived: z.array(z.string()),
    earlierFindings: z.array(z.string()),
    changedSinceLastReview: z.array(z.string()),
  }),
]);
export type Brief = z.infer<typeof Brief>;

/** Why a worker is prompted again about the same assignment. */
export const FollowUp = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("reminder"), reason: z.string() }),
  z.object({ kind: z.literal("go_on") }),
  z.object({ kind: z.literal("interrupted") }),
  z.object({ kind: z.literal("handover"), from: z.string(), lastNote: z.string() }),
  z.object({ kind: z.literal("unchanged") }),
  z.object({ kind: z.literal("conflict"), files: z.array(z.string()) }),
  z.object({ kind: z.literal("restored"), files: z.array(z.string()) }),
  z.object({ kind: z.literal("already_failing"), checks: z.array(CommandResult) }),
  z.object({ kind: z.literal("plan_sent_back"), note: z.string() }),
]);
export type FollowUp = z.infer<typeof FollowUp>;

/** Words for a worker from the manager, a person or a teammate. */
export const Note = z.object({ from: z.string(), text: z.string() });
export type Note = z.infer<typeof Note>;

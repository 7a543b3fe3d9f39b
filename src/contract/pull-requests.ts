import { z } from "zod";
import { CheckResult, Evidence } from "./checks.ts";

/** A branch of one of the remotes of the user's repository. */
export const RemoteBranch = z.object({ remote: z.string(), branch: z.string() });
export type RemoteBranch = z.infer<typeof RemoteBranch>;

/** A branch that the team has pushed. */
export const Pushed = RemoteBranch.extend({
  /** The branch that it is to be merged into. */
  base: RemoteBranch,
  /** The commit from which it branches off. */
  onto: z.string().optional(),
  pullRequest: z.object({ url: z.string(), number: z.number() }).optional(),
  /** Why no pull request was opened, in sentences. */
  whyNone: z.string().optional(),
});
export type Pushed = z.infer<typeof Pushed>;

/** What a pull request says about its change. */
export const Proposal = z.object({
  task: z.string(),
  plan: z.object({ note: z.string(), steps: z.array(z.string()) }).optional(),
  checks: z.array(CheckResult.pick({ command: true, status: true, tests: true })),
  /** The failures and the commands that the user let pass. */
  waived: z.array(z.string()),
  evidence: Evidence.optional(),
});
export type Proposal = z.infer<typeof Proposal>;

/** Failed CI and requested changes that no follow-up has been started for. */
export const ForgeFeedback = z.object({
  /** One for each failed commit and each review. No two follow-ups are started for one key. */
  keys: z.array(z.string()),
  /** Such as "CI failed". */
  summary: z.string(),
  /** The follow-up's task, with the forge's texts quoted. */
  task: z.string(),
});
export type ForgeFeedback = z.infer<typeof ForgeFeedback>;

export const PullRequestStatus = z.object({
  /** It is merged or closed. */
  isOver: z.boolean(),
  feedback: ForgeFeedback.optional(),
  /** How long the forge asks to wait before the next request. */
  waitMs: z.number(),
});
export type PullRequestStatus = z.infer<typeof PullRequestStatus>;

/** The pull request and the feedback for which an automatic follow-up is started. */
export const Answers = z.object({ url: z.string(), keys: z.array(z.string()) });

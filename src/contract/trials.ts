import { z } from "zod";
import { CheckResult, Evidence, FailureBefore } from "./checks.ts";
import { Changes } from "./workspace.ts";

// Checks on trees other than the run's result: the base with a tester's files, and each candidate.

/** What a tester's files do on the base, with no other part of the change. */
export const Reproduction = z.object({
  /** Those of the files that differ from the base. */
  files: z.array(z.string()),
  /** The failures that the base alone does not have, and that came in two runs out of two. */
  failures: z.array(FailureBefore),
  /** Those of the files that are no tests, nor fixtures of tests. With any, nothing was run. */
  notTests: z.array(z.string()),
  checks: z.array(CheckResult),
});
export type Reproduction = z.infer<typeof Reproduction>;

/** What the checks say of one candidate. */
export const CandidateReport = z.object({
  lane: z.number(),
  tree: z.string(),
  checks: z.array(CheckResult),
  /** Against the base, with a patch file of its own. */
  changes: Changes,
  evidence: Evidence.optional(),
  /** How it does in the new tests of each other candidate that has some, and passes them itself. */
  inOthersTests: z.array(z.object({ lane: z.number(), failures: z.array(FailureBefore) })),
});
export type CandidateReport = z.infer<typeof CandidateReport>;

/** What is kept of a candidate's report once one has been chosen. */
export interface CandidateFigures {
  files: number;
  added: number;
  removed: number;
  /** Tests. Missing where no check counts them. */
  passed?: number;
  failed?: number;
  /** Tests that failed before, and pass with it. */
  fixed: number;
}

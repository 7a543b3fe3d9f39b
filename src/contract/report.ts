import { z } from "zod";
import { joinLines, titleOf } from "./text.ts";

/** The final report of a run, for whoever shows or changes only a part of it. Any part may be empty. */
export const ReportParts = z.object({
  /** What the user must do before the change works for them. */
  todo: z.string(),
  headline: z.string(),
  /** Why the run ended, and which run it went on from. */
  cause: z.string(),
  /** Where its change is. */
  location: z.string(),
  /** The files, checks, verdicts and cost. */
  body: z.string(),
});
export type ReportParts = z.infer<typeof ReportParts>;

export function notAppliedHeadline(runId: string, task: string, how: { needsPush: boolean }): string {
  const missed = how.needsPush ? "was not pushed" : "is not in your files";
  return `Not applied: the change of team run ${runId} ${missed}: ${titleOf(task, 100)}`;
}

export function reportText({ todo, headline, cause, location, body }: ReportParts): string {
  return [joinLines([todo, headline, cause, location]), body].filter(Boolean).join("\n\n");
}

/** For a page, whose heading already has what the headline says. */
export function reportSummary({ todo, cause, location }: ReportParts): string {
  return joinLines([todo, cause, location]);
}

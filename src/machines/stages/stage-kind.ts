import type { z } from "zod";
import type { Brief, Feedback, Passage } from "../../contract/briefs.ts";
import type { EffectResult } from "../../contract/effects.ts";
import { text, word } from "../../contract/settings/values.ts";
import type { HandInKind, Stage } from "../../contract/workflows.ts";
import type { Outputs } from "../commands.ts";
import type { StageResult } from "../run/accepted-work.ts";
import { failuresForBrief } from "../run/baseline.ts";
import type { Job, JobType } from "../run/jobs.ts";
import type { Run } from "../run/run.ts";
import type { Slot } from "../run/slots.ts";
import type { Assignment, HandIn } from "../worker/worker.ts";

/**
 * Where an outcome leads unless the workflow says otherwise. `back` spends a round, wherever it leads. `end` finishes
 * the run with nothing to land, and `fail` does so as a failure.
 */
export type Direction = "next" | "back" | "end" | "fail";

/** Something that a stage does as soon as it is due. Afterwards it must no longer be due. */
export interface Rule<Options = object> {
  isDue(run: Run, stage: Stage & Options): boolean;
  apply(run: Run, stage: Stage & Options, out: Outputs): void;
}

/** In order of precedence. `"blocker"` names a blocker of the run, to which the stage yields while that holds. */
export type Rules<Options = object> = Record<string, Rule<Options> | "blocker">;

/** Written as a method, so that kinds with different options fit in one list. */
interface ResultHandler<Options, Type extends JobType> {
  take(run: Run, stage: Stage & Options, result: EffectResult<Type>, job: Job): void;
}

/** One kind of stage. Its functions are pure, but for editing the run that they are given. */
export interface StageKind<Options = object> {
  /** What it does, for the schema of workflow files. */
  summary: string;
  /** What the run is doing meanwhile, as a sentence. */
  activity: string;
  options: z.ZodObject & z.ZodType<Options>;
  outcomes: Record<string, Direction>;
  /** Outcomes that go to the nearest stage of some kind, this one or an earlier one. With no such stage they do not exist. */
  returnsTo?: Record<string, string>;
  /** Its state lies in `done`, and not in `progress`. */
  isLate?: boolean;
  changesFiles?: boolean;
  /** It is pointless unless an earlier stage can have changed files. */
  needsChange?: boolean;
  /** It is pointless unless the stage before it builds candidates. */
  needsCandidates?: boolean;

  /** The workers that it needs. */
  roles?(stage: Stage & Options): { role: string; handIn: HandInKind }[];
  /** The models that the workflow names for it. */
  models?(stage: Stage & Options): string[];
  /** The kind of stage that must come `next` or `later` when it succeeds, and whether it needs worktrees. */
  needs?(stage: Stage & Options): { next?: string; later?: string; isolation?: boolean };
  /** The shell commands that the workflow gives it, which may need approval. */
  commands?(stage: Stage & Options): string[];
  /** The checks or reviews that its success stands for. A change lands only when each has passed on that change. */
  judges?(stage: Stage & Options): string[];
  /** Whether its last success still holds, so that it need not be done again. By default none does. */
  stillHolds?(run: Run, result: StageResult): boolean;

  /** Runs on the edge that enters the stage, with a fresh result. It does not run again after a blocker. */
  begin?(run: Run, stage: Stage & Options): void;
  rules: Rules<Options>;
  /** Takes what one of its workers handed in. */
  onHandIn?(run: Run, stage: Stage & Options, handIn: HandIn, slot: Slot, assignment: Assignment): void;
  /** Takes an amendment of the task, of which its workers are told. From a kind without this, the work goes back. */
  amend?(run: Run, stage: Stage & Options, text: string): void;
  /** Takes the results of the jobs that it started. */
  onResult?: { [Type in JobType]?: ResultHandler<Options, Type>["take"] };
  /** Null while it goes on. Without this function, the stage writes the outcome into its result. */
  outcome?(run: Run, stage: Stage & Options): string | null;
  /** Runs on the edge that leaves the stage. */
  leave?(run: Run, stage: Stage & Options, outcome: string, out: Outputs): void;
  /** Whether the work goes back only for an amendment, which spends no round. */
  returnsForAmendment?(run: Run): boolean;
  /** Why it sends the work back. */
  feedback?(run: Run, stage: Stage & Options): Partial<Feedback>;
  /** Why it fails the run: a sentence of its own, and its worker's words. */
  failure?(run: Run, stage: Stage & Options): { reason: string; account: string };
}

// The message of an option's error continues the sentence `stages.linting.command is 5, but …`.

export const roleOption = word().describe("The role that does it.");

export const commandOption = word().refine(
  (value) => !/[\p{Cc}\u00A0]/u.test(value),
  "must be one line, with no control character or no-break space. Join several commands with &&",
);

export const briefOption = text()
  .optional()
  .describe("Added to the assignment. `{{task}}` and `{{<an earlier stage>}}` insert that text, quoted.");

/** Splits a stage's brief at its placeholders. The names of those are at the odd positions. */
export function splitBrief(brief: string): string[] {
  return brief.split(/\{\{([^{}]*)\}\}/).map((part, index) => (index % 2 === 0 ? part : part.trim()));
}

/** The part of a brief that is the same for every role. */
export function commonBrief(run: Run, { brief }: { brief?: string }): Omit<Brief, "kind"> {
  const passage = (part: string, index: number): Passage =>
    index % 2 === 0
      ? { text: part, quoted: false }
      : { text: part === "task" ? run.task : (run.results[part]?.text ?? ""), quoted: true };
  const result = run.reproduction?.result;
  return {
    task: run.task,
    ...(run.earlier && { earlier: { ...run.earlier, isParent: run.follows !== undefined } }),
    passages: brief ? splitBrief(brief).map(passage) : undefined,
    ...failuresForBrief(run),
    ...(result &&
      result.failures.length > 0 && { locked: { files: result.files, failures: result.failures } }),
  };
}

/** For `stillHolds`: no worker has touched the change since. A clean merge with the user's edits does not count. */
export function isOnSameRevision(run: Run, result: StageResult): boolean {
  return result.revision === run.revision;
}

/** Takes up the reason for which the work came back, in words, for a stage that cannot rework it. */
export function takeFeedbackText(run: Run): string {
  const { userNote = "", findings = [], failedChecks = [] } = run.feedback ?? {};
  run.feedback = null;
  const checks = failedChecks.map(({ command, output }) => `${command} failed:\n${output.slice(-2000)}`);
  return [userNote, ...findings, ...checks].filter(Boolean).join("\n");
}

/** Whether the stage has succeeded, and that still says something of the work as it is. */
export function successHolds(run: Run, stage: Stage, kind: StageKind): boolean {
  const result = run.results[stage.name];
  return kind.outcomes[result?.outcome ?? ""] === "next" && Boolean(result && kind.stillHolds?.(run, result));
}

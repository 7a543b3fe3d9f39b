import { type Command, InvalidArgumentError, Option } from "commander";
import { LandMode } from "../../contract/runs.ts";

export const JSON_FLAG = ["--json", "print JSON"] as const;
export const DIR_FLAG = ["--dir <directory>", "the project (default: the current directory)"] as const;
export const AUTO_FLAG = [
  "--auto",
  "allow workers' permission requests; never approves, waives or extends",
] as const;
export const MODEL_FLAG = ["--model <provider/model>", "the model of every role that has none set"] as const;
export const WORKFLOW_FLAG = ["--workflow <name>", "the workflow (default: the setting `workflow`)"] as const;
export const STATUS_JSON_FLAG = [
  "--json",
  "print the last status as JSON, and the progress on stderr",
] as const;

/** Adds the flags of a command that starts runs. */
export function withStartFlags(command: Command): Command {
  return command
    .option(...DIR_FLAG)
    .option(...MODEL_FLAG)
    .option(...WORKFLOW_FLAG)
    .option("--remote", "have a worker of the cluster do it, from your pushed commit")
    .addOption(new Option("--land <mode>", "how accepted work is delivered").choices(LandMode.options));
}

/** Adds the flags of a command that stays with a run until it ends. */
export function withFollowFlags(command: Command): Command {
  return command
    .option(...AUTO_FLAG)
    .option("--wait", "wait for a used-up quota to reset, instead of exiting with 4")
    .option("--diff", "print the change before the report")
    .option(...STATUS_JSON_FLAG);
}

export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function between(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = wholeNumber(text);
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`It must be from ${least} to ${most}.`);
  };
}

import { RelayError } from "../../src/contract/errors.ts";
import { oneLine } from "../../src/contract/text.ts";
import type { Git } from "../../src/host/workspace/git/git.ts";
import { type PastCommit, readCommit, UnusableCommit } from "./commits.ts";
import type { Evaluation } from "./evaluation.ts";
import { type HiddenTests, hiddenTestsOf } from "./hidden-tests.ts";
import { type Commands, commandsFor, setUp } from "./project-commands.ts";

export interface Task extends PastCommit {
  readonly commands: Commands;
  readonly hiddenTests: HiddenTests;
}

/** Tries every commit out, so that nothing is spent on a model before all that is wrong has been said. */
export async function prepareTasks(evaluation: Evaluation, git: Git): Promise<Task[]> {
  const { options, out, err } = evaluation;
  const tasks = new Map<string, Task>();
  const unusable: string[] = [];
  for (const name of options.commits) {
    try {
      const commit = await readCommit(git, name);
      if (tasks.has(commit.id)) continue;
      err.text(`Trying the tests of ${titleOf(commit)}`);
      tasks.set(commit.id, await prepareTask(evaluation, commit));
    } catch (error) {
      if (!(error instanceof UnusableCommit)) throw error;
      unusable.push(`${name} ${error.message}`);
    }
  }
  if (tasks.size === 0 || (unusable.length > 0 && !options.skipUnusable)) {
    const advice = tasks.size > 0 ? "Leave these out, or add --skip-unusable." : "Name other commits.";
    throw new RelayError("INVALID_INPUT", [...unusable, advice].join("\n"));
  }
  for (const reason of unusable) out.text(`Skipped: ${reason}`);
  return [...tasks.values()];
}

export function titleOf({ id, message }: PastCommit): string {
  return `${id.slice(0, 7)} ${oneLine(message.split("\n")[0] ?? "", 70)}`;
}

/** A checkout of the task's start that has been set up, as a user's own would be, for as long as `use` takes. */
export function withStart<Result>(
  evaluation: Evaluation,
  task: Task,
  use: (directory: string) => Promise<Result>,
): Promise<Result> {
  return evaluation.trees.withCheckout(task.start, async (directory) => {
    const failure = await setUp(evaluation, task.commands, directory);
    if (failure)
      throw new RelayError("INTERNAL", `The parent of ${titleOf(task)} cannot be set up. ${failure}`);
    return use(directory);
  });
}

async function prepareTask(evaluation: Evaluation, commit: PastCommit): Promise<Task> {
  await evaluation.trees.import(commit.start, commit.solution);
  const commands = await commandsFor(evaluation, commit.start);
  if (commands.checks.length === 0)
    throw new UnusableCommit("has no check that could be detected. Name the tests' command with --check.");
  return { ...commit, commands, hiddenTests: await hiddenTestsOf(evaluation, commit, commands) };
}

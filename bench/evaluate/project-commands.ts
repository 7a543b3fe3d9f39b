import { join } from "node:path";
import { failuresOf, runTwice } from "../../src/host/checks/comparison.ts";
import { type CheckRun, runCheck } from "../../src/host/checks/run-check.ts";
import { type CommandOptions, runCommand } from "../../src/host/checks/run-command.ts";
import { type Survey, surveyProject } from "../../src/host/environment/survey.ts";
import { variablesForGit } from "../../src/host/workspace/git/git.ts";
import type { Evaluation } from "./evaluation.ts";
import { sandboxAround } from "./sandbox.ts";

export type Commands = Pick<Survey, "checks" | "setup">;

/** One run of each check, in their order, or the words for the setup command that failed. */
export type SuiteRun = readonly CheckRun[] | { readonly setupFailure: string };

/** The checks and the setup that a run would use in a checkout of that tree. */
export async function commandsFor({ trees, settings, env }: Evaluation, tree: string): Promise<Commands> {
  const { checks, setup } = await trees.withCheckout(tree, (project) =>
    surveyProject({ project, root: project, inPlace: false, settings, user: env }),
  );
  return { checks, setup };
}

/** Resolves with the words for the first command that fails, if one does. */
export async function setUp(
  evaluation: Evaluation,
  { setup }: Commands,
  directory: string,
): Promise<string | undefined> {
  for (const command of setup) {
    const { status, output } = await runCommand(command, await optionsIn(evaluation, directory));
    evaluation.signal.throwIfAborted();
    if (status !== "passed") return `\`${command}\` failed:\n${output.trim()}`;
  }
  return undefined;
}

/** In a fresh checkout. A check that fails runs once more, unless each of its failures is among the `expected`. */
export function runSuite(
  evaluation: Evaluation,
  commands: Commands,
  tree: string,
  expected: readonly string[] = [],
): Promise<SuiteRun> {
  const { trees, scratch, signal } = evaluation;
  const isExpected = (run: CheckRun): boolean => failuresOf(run).every(({ name }) => expected.includes(name));
  return trees.withCheckout(tree, async (directory) => {
    const setupFailure = await setUp(evaluation, commands, directory);
    if (setupFailure) return { setupFailure };
    const folders = { records: join(scratch, "commands"), logs: join(directory, ".git", "check-logs") };
    const options = { ...(await optionsIn(evaluation, directory)), ...folders };
    const runs: CheckRun[] = [];
    for (const check of commands.checks)
      runs.push(await runTwice(() => runCheck(check, options), isExpected));
    signal.throwIfAborted();
    return runs;
  });
}

async function optionsIn(evaluation: Evaluation, cwd: string): Promise<CommandOptions> {
  const { env, settings, signal } = evaluation;
  const sandbox = await sandboxAround(evaluation, cwd, "check");
  return {
    cwd,
    env: { ...variablesForGit(env), CI: "1" },
    timeoutMs: settings.checkTimeout,
    signal,
    sandbox,
  };
}

import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Context } from "../../src/cli/context.ts";
import { type ExitCode, exitCodeOf, exitCodes } from "../../src/cli/exit-codes.ts";
import { pluginOptions } from "../../src/cli/opencode/plugin-config.ts";
import { projectAt } from "../../src/cli/project.ts";
import { loadSettings } from "../../src/client/settings/load.ts";
import { findWorkflowFile } from "../../src/client/workflow-files.ts";
import { RelayError } from "../../src/contract/errors.ts";
import { findHome } from "../../src/contract/home.ts";
import { removeAll } from "../../src/host/files.ts";
import { type Scope, withScope } from "../stage/scope.ts";
import { openRepository } from "./commits.ts";
import type { Evaluation } from "./evaluation.ts";
import { measureGate } from "./gate/measure.ts";
import { type Options, parseOptions, usage } from "./options.ts";
import { replay } from "./replay.ts";
import { prepareTasks } from "./tasks.ts";
import { Trees } from "./trees.ts";

export async function runProgram(
  args: readonly string[],
  context: Context,
  signal: AbortSignal,
): Promise<ExitCode> {
  if (args.includes("--help")) {
    context.out.text(usage);
    return exitCodes.ok;
  }
  try {
    await withScope((scope) => evaluate(parseOptions(args), context, scope, signal));
    return exitCodes.ok;
  } catch (error) {
    if (signal.aborted) return exitCodes.interrupted;
    if (!(error instanceof RelayError)) throw error;
    context.err.text(error.message);
    return exitCodeOf(error);
  }
}

async function evaluate(
  options: Options,
  context: Context,
  scope: Scope,
  signal: AbortSignal,
): Promise<void> {
  const { env, cwd } = context;
  const repository = projectAt(resolve(cwd, options.repository), "Name the folder of a git repository.");
  const git = await openRepository(repository, env);
  const place = { env, project: repository };
  for (const name of options.workflows) findWorkflowFile(name, place);
  const { settings } = loadSettings({ ...place, options: pluginOptions(env, repository) });

  const scratch = await realpath(await mkdtemp(join(tmpdir(), "team-relay-evaluate-")));
  scope.defer(() => removeAll(scratch));
  const evaluation: Evaluation = {
    ...context,
    // The hub is the evaluation's own, so that its runs stay out of the user's history.
    env: { ...env, TEAM_RELAY_HOME: join(scratch, "relay"), TEAM_RELAY_PORT: "0" },
    options,
    repository,
    usersHome: findHome(env).root,
    settings: { ...settings, ...options.commands },
    trees: await Trees.create(git, scratch, env),
    scratch,
    scope,
    signal,
  };
  await (options.gate ? measureGate : replay)(evaluation, await prepareTasks(evaluation, git));
}

import { findWorkflowFile } from "../../client/workflow-files.ts";
import { RelayError } from "../../contract/errors.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { teamOperations } from "../../contract/operations/teams.ts";
import { describeEnvFiles, type LaterLanding, type RunChoices } from "../../contract/runs.ts";
import { describeWorkflow } from "../../contract/workflows.ts";
import { type Context, hubOf, type UserHub } from "../context.ts";
import type { ExitCode } from "../exit-codes.ts";
import { withHost } from "../opencode/host.ts";
import { findProgram, type Program } from "../opencode/identify.ts";
import { projectSettings } from "../opencode/plugin-config.ts";
import { chosenProject } from "../project.ts";
import { type FollowOptions, followRun } from "../runs/follow.ts";
import { loadWorkflow } from "../workflows.ts";

export interface RunOptions extends FollowOptions, RunChoices {
  readonly dir?: string;
  readonly model?: string;
  readonly remote?: boolean;
  readonly landing?: LaterLanding;
  readonly follows?: string;
}

/** A run that goes on from another, in that one's project. */
export async function follow(
  context: Context,
  runId: string,
  task: string,
  options: RunOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const { runId: follows, project } = await hubOf(context).call("run_find_followed", { runId });
  return run(context, task, { ...options, dir: project, follows }, signal);
}

/** A whole run, on an OpenCode of its own. */
export async function run(
  context: Context,
  task: string,
  options: RunOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const { env, err } = context;
  const { model, workflow, land, follows, landing } = options;
  if (task.trim() === "") {
    const example = 'team-relay run "fix the failing test"';
    throw new RelayError("INVALID_INPUT", `The task is empty. Say what the team is to do: ${example}`);
  }
  if (options.remote) return (await import("../runs/remote.ts")).runRemotely(context, task, options, signal);
  const { project, program, hub } = await prepareStart(context, [task], options, signal);
  return withHost(program, { env, directory: project, signal }, async ({ opencode, ticket }) => {
    const {
      runId,
      envFiles,
      notices = [],
    } = await hub.call("run_launch", { ticket, task, model, workflow, land, follows, landing });
    for (const line of [...describeEnvFiles(envFiles), ...notices]) err.text(line);
    return followRun(context, { hub, opencode, signal }, runId, options);
  });
}

/** Refuses all that can be refused without an OpenCode, before one is started for these tasks. */
export async function prepareStart(
  context: Context,
  tasks: string[],
  { workflow, dir }: RunOptions,
  signal: AbortSignal,
): Promise<{ project: string; program: Program; hub: UserHub }> {
  const { env, err } = context;
  for (const task of tasks) parseArguments(teamOperations.run_launch.input.pick({ task: true }), { task });
  const project = chosenProject(context, { dir });
  const { settings } = projectSettings(env, project);
  const file = findWorkflowFile(workflow ?? settings.workflow, { env, project });
  for (const line of describeWorkflow(file, loadWorkflow(file, project).commands)) err.text(line);
  const program = await findProgram(env, signal);
  const hub = hubOf(context);
  // Starts the hub. If that fails, the user sees why at once, and does not wait for a plugin that never connects.
  await hub.call("run_list", { limit: 0 });

  err.text(`Starting OpenCode ${program.version} in ${project} …`);
  return { project, program, hub };
}

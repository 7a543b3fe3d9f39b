import { createHubClient } from "../../client/hub/client.ts";
import { describeSubmitted, type Submitter, submit } from "../../cluster/submission.ts";
import { RelayError } from "../../contract/errors.ts";
import { Started } from "../../contract/operations/teams.ts";
import type { RunChoices } from "../../contract/runs.ts";
import { titleOf } from "../../contract/text.ts";
import { type Context, hubOf } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { pluginOptions } from "../opencode/plugin-config.ts";
import { chosenProject } from "../project.ts";
import { type FollowOptions, followRun } from "./follow.ts";

type RemoteOptions = FollowOptions & RunChoices & { readonly model?: string; readonly dir?: string };

/** Submits a run, and stays with it as with a local one. It needs no OpenCode here. */
export async function runRemotely(
  context: Context,
  task: string,
  options: RemoteOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  if (options.auto)
    throw new RelayError(
      "INVALID_INPUT",
      "A remote run has its worker's permission rules. Leave out --auto here, or give it to `team-relay worker`.",
    );
  let runId = "";
  const { notices } = await submit(submitterOf(context, options, signal), [task], options, (run) => {
    runId = run.runId;
    context.err.text(describeSubmitted(run));
  });
  for (const notice of notices) context.err.text(notice);
  return followRun(context, { hub: hubOf(context), signal }, runId, options);
}

/** Each is named as soon as it is stored, so that a failure halfway leaves no doubt about which were. */
export async function queueRemotely(
  context: Context,
  tasks: string[],
  options: RemoteOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const { out, err } = context;
  const { runs, notices } = await submit(
    submitterOf(context, options, signal),
    tasks,
    options,
    ({ runId, task }) => (options.json ? err : out).text(`Queued ${runId}: ${titleOf(task, 100)}`),
  );
  if (options.json) out.json({ added: runs.map((run) => Started.parse(run)) });
  for (const notice of notices) err.text(notice);
  err.text("The cluster's workers take them side by side. `team-relay runs` shows how far they are.");
  return exitCodes.ok;
}

function submitterOf({ env, cwd }: Context, options: RemoteOptions, signal: AbortSignal): Submitter {
  const project = chosenProject({ cwd }, options);
  return { env, project, options: pluginOptions(env, project), call: createHubClient(env).call, signal };
}

import { parseDocument } from "yaml";
import { loadSettings } from "../client/settings/load.ts";
import {
  findWorkflowFile,
  readPromptFile,
  readWorkflowFile,
  type WorkflowFile,
} from "../client/workflow-files.ts";
import { Job, newRemoteRunId } from "../contract/cluster.ts";
import { RelayError } from "../contract/errors.ts";
import type { Environment } from "../contract/home.ts";
import { parseArguments } from "../contract/operations/arguments.ts";
import type { Call } from "../contract/operations/index.ts";
import { teamStart } from "../contract/operations/teams.ts";
import type { RunChoices } from "../contract/runs.ts";
import type { RunStatus } from "../contract/status.ts";
import { parseAddress } from "./address.ts";
import { findPushedCommit } from "./pushed-commit.ts";

/** Who submits, and from where. */
export interface Submitter {
  readonly env: Environment;
  readonly project: string;
  /** The plugin's options in OpenCode's config. */
  readonly options: unknown;
  readonly call: Call;
  /** The chat that is to get the runs' reports. */
  readonly sessionID?: string;
  /** Once it has aborted, no further task is submitted. */
  readonly signal?: AbortSignal;
}

export interface Submitted {
  readonly runs: RunStatus[];
  /** What the user must be told at once, in sentences. */
  readonly notices: string[];
}

/** Submits a run for each task. All that can be refused is refused before the first is stored. */
export async function submit(
  submitter: Submitter,
  tasks: readonly string[],
  choices: RunChoices & { model?: string },
  onSubmitted: (run: RunStatus) => void = () => {},
): Promise<Submitted> {
  const { env, project, options, call, sessionID, signal } = submitter;
  const { url, name: cluster } = parseAddress(env.TEAM_RELAY_CLUSTER);
  for (const task of tasks) parseArguments(teamStart.input, { task: task.trim() });
  if (choices.land && choices.land !== "branch" && choices.land !== "pr")
    throw new RelayError(
      "INVALID_INPUT",
      `A remote run cannot reach your files, so it cannot land as ${choices.land}. Choose branch or pr; \`team-relay land <run>\` brings the result in afterwards.`,
    );
  const { settings } = loadSettings({ env, project, options });
  const file = findWorkflowFile(choices.workflow ?? settings.workflow, submitter);
  const workflow = { name: file.name, text: await wholeText(file, submitter) };
  const { isAtRoot, names, ...source } = await findPushedCommit(project, env, signal);
  const land = (choices.land ?? settings.land) === "pr" ? "pr" : "branch";
  if (land === "pr" && !source.base)
    throw new RelayError(
      "CONFLICT",
      "A pull request needs a branch of the remote to merge into. Check one out, and try again.",
    );

  const user = { as: "person" } as const;
  // Another terminal may have named another cluster since.
  await call("cluster_join", { url }, user);
  const { workers } = await call("cluster_workers", {}, user);
  const served = names.find((name) => workers.some(({ repositories }) => repositories.includes(name)));
  const repository = served ?? names[0];
  const jobs = tasks.map((task) =>
    parseArguments(Job, { ...source, repository, task: task.trim(), workflow, land, model: choices.model }),
  );
  const runs: RunStatus[] = [];
  for (const job of jobs) {
    signal?.throwIfAborted();
    const run = await call(
      "cluster_submit",
      { runId: newRemoteRunId(), job, cluster },
      { ...user, sessionID },
    );
    onSubmitted(run);
    runs.push(run);
  }
  const notices = [
    !isAtRoot && "A remote run works at the repository's root, with the settings that are there.",
    !served && `No worker has ${repository} now. Start one with \`team-relay worker --repo <its URL>\`.`,
  ];
  return { runs, notices: notices.filter((notice) => notice !== false) };
}

/** The checked workflow with the text of its prompt files, which a worker may not have. */
async function wholeText(file: WorkflowFile, { call, project }: Submitter): Promise<string> {
  const source = readWorkflowFile(file);
  const { roles } = await call("workflow_read", source, { as: "host" });
  const prompts = roles.flatMap(({ name, prompt, line }) =>
    typeof prompt === "object" && "file" in prompt
      ? { name, text: readPromptFile(file, prompt.file, line, project) }
      : [],
  );
  if (prompts.length === 0) return source.text;
  const document = parseDocument(source.text);
  for (const { name, text } of prompts) document.setIn(["roles", name, "prompt"], text);
  return document.toString();
}

export function describeSubmitted({ runId, remote }: RunStatus): string {
  return `Submitted ${runId}, from commit ${remote?.commit.slice(0, 7)} of ${remote?.repository}.`;
}

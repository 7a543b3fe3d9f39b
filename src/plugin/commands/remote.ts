import { describeSubmitted, submit } from "../../cluster/submission.ts";
import { RelayError } from "../../contract/errors.ts";
import type { RunChoices } from "../../contract/runs.ts";
import type { HostContext } from "../../host/context.ts";

/** `/team --remote`. The hub posts the run's report in this chat. For its progress, the answer says where to look. */
export async function submitFromChat(
  { env, project, options, hub, runtime }: HostContext,
  { sessionID, attachments }: { sessionID: string; attachments: readonly unknown[] },
  { task, ...choices }: RunChoices & { task: string },
): Promise<string> {
  if (attachments.length > 0)
    throw new RelayError(
      "INVALID_INPUT",
      "A remote run gets only the task's text and your pushed commit, and would miss the attachments. Name a pushed file by its path, without @.",
    );
  const variables = { ...env, ...(await runtime.environment(sessionID)) };
  const { runs, notices } = await submit(
    { env: variables, project, options, call: hub.call, sessionID },
    [task],
    choices,
  );
  const where = runs.map(
    ({ runId }) =>
      `It does not see this conversation. Its report will appear here. Follow its progress with /relay-status ${runId}, \`team-relay watch ${runId}\` or the dashboard.`,
  );
  return [...runs.map(describeSubmitted), ...notices, ...where].join(" ");
}

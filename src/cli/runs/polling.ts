import { withBackgroundHost } from "../../client/background-host.ts";
import { messageOf } from "../../contract/errors.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { Context, UserHub } from "../context.ts";
import { projectSettings } from "../opencode/plugin-config.ts";

/**
 * A command's OpenCode ends with it. So if one of its runs has pushed to a pull request, and no OpenCode is open in the
 * project, this leaves one in the background to poll it. A failure is only reported, since the change is delivered.
 */
export async function keepPolling(
  { env, err }: Context,
  hub: UserHub,
  runs: readonly RunStatus[],
): Promise<void> {
  const project = runs.find(hasPullRequest)?.detail?.project;
  if (!project) return;
  try {
    if (projectSettings(env, project).settings.pullRequests.followUps === 0) return;
    if ((await hub.call("host_find", { project })).hostId) return;
    await withBackgroundHost(env, project, (ticket) => hub.call("pull_request_polls", { ticket }));
    err.text(
      "An OpenCode stays in the background for an hour after the last push, to follow up failed CI and requested changes. `team-relay runs` shows its follow-ups. To turn that off, set pullRequests.followUps to 0.",
    );
  } catch (error) {
    err.text(
      `Failed CI and requested changes are followed up only once you open OpenCode here. ${messageOf(error)}`,
    );
  }
}

function hasPullRequest({ remote, detail }: RunStatus): boolean {
  return (
    !remote && detail?.landing?.status === "on_branch" && detail.landing.pushed?.pullRequest !== undefined
  );
}

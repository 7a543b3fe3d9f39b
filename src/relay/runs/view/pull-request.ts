import type { Pushed } from "../../../contract/pull-requests.ts";
import { plural } from "../../../contract/text.ts";
import { continuedBranch } from "../../../machines/run/pull-request.ts";
import type { Run } from "../../../machines/run/run.ts";
import { changesFiles } from "../../../machines/workflow/routes.ts";

/** The sentence with which a start says that the run will push, or none. */
export function describeComingPush(run: Run): string[] {
  if (run.settings.land !== "pr" || !changesFiles(run.workflow)) return [];
  const continued = continuedBranch(run);
  return [
    continued
      ? `The change is pushed to ${continued.pullRequest?.url ?? `${continued.remote}/${continued.branch}`} once it is accepted.`
      : "Once accepted, the change is pushed, and a pull request is opened.",
  ];
}

export function describePush(
  run: Run,
  { remote, branch, base, pullRequest, whyNone = "" }: Pushed,
): string[] {
  const pushed = `The change was pushed to the branch ${branch} on ${remote}.`;
  if (!pullRequest) return [pushed, `No pull request was opened. ${whyNone}`];
  if (continuedBranch(run)) return [`${pushed} It is part of the pull request ${pullRequest.url}`];
  const followUps = run.settings.pullRequests?.followUps;
  return [
    `${pushed} Its pull request into ${base.branch} is ${pullRequest.url}`,
    followUps
      ? `While OpenCode is open here, failed CI and requested changes start up to ${plural(followUps, "follow-up")} on that branch.`
      : "",
  ];
}

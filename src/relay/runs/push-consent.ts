import { isFromUser, pushApproval } from "../../contract/runs.ts";
import { continuedBranch } from "../../machines/run/pull-request.ts";
import type { Run } from "../../machines/run/run.ts";
import { changesFiles } from "../../machines/workflow/routes.ts";

/**
 * Only a user's flag, setting or approval allows a push, and that also covers follow-ups on the same branch.
 * Without any, the run waits for approval, and keeps its branch to itself if it gets none.
 */
export function withPushConsent(
  request: Pick<Run, "origin" | "settings" | "unapproved" | "workflow" | "follows" | "continues">,
  isUsersSetting = false,
): Pick<Run, "settings" | "unapproved"> | undefined {
  const { origin, settings, unapproved, workflow } = request;
  const isAllowed = isFromUser(origin) || isUsersSetting || continuedBranch(request);
  if (settings.land !== "pr" || isAllowed) return undefined;
  if (!changesFiles(workflow)) return { settings: { ...settings, land: "branch" }, unapproved };
  return {
    settings: { ...settings, land: "branch", guarded: [...(settings.guarded ?? []), pushApproval] },
    unapproved: [...unapproved, pushApproval.shown],
  };
}

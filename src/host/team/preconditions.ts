import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { landsInFiles } from "../../contract/landing.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import type { LandMode } from "../../contract/runs.ts";
import type { Settings } from "../../contract/settings/schema.ts";
import type { ReadWorkflow } from "../../contract/workflows.ts";
import type { HostContext } from "../context.ts";
import { actionFor } from "../permissions/matching.ts";

// Each of these throws, with the cause and the next step, if a run could not do what it is asked.

/** A team that edits the user's files directly cannot keep its change out of them. */
export function refuseLandingInPlace({
  isolation,
  patchOnly,
  land,
}: {
  isolation: Settings["isolation"];
  patchOnly: boolean | undefined;
  land: LandMode | undefined;
}): void {
  if (isolation !== "none") return;
  if (patchOnly)
    throw new RelayError(
      "INVALID_SETTINGS",
      'The patch alone cannot be had here, because "isolation": "none" has the team edit the project\'s files directly.',
    );
  if (land && !landsInFiles(land))
    throw new RelayError(
      "INVALID_SETTINGS",
      `The settings contradict each other: "land": "${land}" keeps the change out of your files, but "isolation": "none" edits them directly and makes no branch. Remove one of the two.`,
    );
}

export function refuseWorkflowInPlace({ needIsolation: [stage], workflow }: ReadWorkflow): void {
  if (stage)
    throw new RelayError(
      "INVALID_SETTINGS",
      `The stage ${stage} of the workflow ${workflow.name} needs worktrees, but "isolation" is "none". Remove that setting, or choose another workflow.`,
    );
}

export async function requireCommittable(
  { workspaces, project }: HostContext,
  { user, isInPlace }: { user: Environment; isInPlace: boolean },
): Promise<void> {
  const obstacle = isInPlace
    ? 'A run with "isolation": "none" cannot tell its change from your own edits.'
    : await workspaces.obstacleToCommits(project, user);
  if (obstacle)
    throw new RelayError(
      "INVALID_SETTINGS",
      `The change could not be committed. ${obstacle} To have it put in your files only, use \`apply\` in place of \`commit\`.`,
    );
}

export function requireMayEdit(agent: string, rules: PermissionRule[]): void {
  // A global rule for `edit` overrides Plan mode's own, but a user in Plan mode still expects no change.
  if (agent !== "plan" && mayEdit(rules)) return;
  const who = agent === "plan" ? "Plan mode" : `The agent ${agent}`;
  throw new RelayError(
    "FORBIDDEN",
    `${who} may not edit files, and a team may do no more than its manager. Switch to the Build agent and try again.`,
  );
}

/** Plan mode may write its plan files, which does not count. */
function mayEdit(rules: PermissionRule[]): boolean {
  const patterns = [
    "*",
    ...rules.filter(({ permission }) => permission === "edit").map(({ pattern }) => pattern),
  ];
  return patterns.some(
    (pattern) => !/plans?[\\/]/.test(pattern) && actionFor("edit", pattern, rules) !== "deny",
  );
}

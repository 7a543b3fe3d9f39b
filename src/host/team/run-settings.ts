import { type LoadedSettings, loadSettings } from "../../client/settings/load.ts";
import type { HostContext } from "../context.ts";

/** Nobody is asked to approve a command that the workflow would never run. */
export function withoutUnused(
  settings: LoadedSettings["settings"],
  { runsCommands, runsProjectChecks }: { runsCommands: boolean; runsProjectChecks: boolean },
): LoadedSettings["settings"] {
  return { ...settings, ...(!runsProjectChecks && { checks: [] }), ...(!runsCommands && { setup: [] }) };
}

/**
 * The settings for a new run. `"isolation": "none"` needs no approval in a project file that git does not track,
 * because that file did not come with the repository.
 */
export async function settingsOf({
  env,
  project,
  options,
  workspaces,
}: HostContext): Promise<LoadedSettings> {
  const loaded = loadSettings({ env, project, options });
  const { proposed, projectFile } = loaded;
  if (!proposed.isolation || !projectFile || !(await workspaces.isUntracked(projectFile))) return loaded;
  return loadSettings({ env, project, options, trusted: ["isolation"] });
}

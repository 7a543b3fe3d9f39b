import type { EffectInput } from "../../contract/effects.ts";
import { CommandSettings } from "../../contract/runs.ts";
import type { HostContext } from "../context.ts";
import { commandsToApprove } from "./approvals.ts";
import { settingsOf, withoutUnused } from "./run-settings.ts";

/** The checks and the setup that the run would get if it started now. Changes nothing. */
export async function readCommandSettings(
  context: HostContext,
  { runId, inPlace, rules, ...needs }: EffectInput<"settings.read">,
): Promise<CommandSettings> {
  const { workspaces, environments, project } = context;
  const loaded = await settingsOf(context);
  const settings = withoutUnused(loaded.settings, needs);
  const [{ root }, user] = await Promise.all([
    workspaces.locate(project, "none"),
    environments.userVariables(runId),
  ]);
  const survey = await environments.survey({ project, root, inPlace, settings, user });
  return CommandSettings.parse({ ...settings, ...survey, ...commandsToApprove(survey, loaded, rules, []) });
}

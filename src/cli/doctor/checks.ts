import { realpathSync } from "node:fs";
import { describeEnvFiles } from "../../contract/runs.ts";
import { listedCommands } from "../../contract/text.ts";
import { surveyProject } from "../../host/environment/survey.ts";
import { findSource } from "../../host/workspace/source.ts";
import type { Context } from "../context.ts";
import { projectSettings } from "../opencode/plugin-config.ts";
import { type Finding, ok } from "./finding.ts";

/** What a run in this folder would execute. It runs none of it. */
export async function describeChecks({ env, cwd }: Context): Promise<Finding> {
  const project = realpathSync.native(cwd);
  const { settings } = projectSettings(env, project);
  const { root } = await findSource(project, env);
  const inPlace = settings.isolation === "none";
  const { checks, trialChecks, setup, python, withheld } = await surveyProject({
    project,
    root,
    inPlace,
    settings,
    user: env,
  });
  const sentences = [
    checks.length > 0
      ? `A run here checks with ${listedCommands(checks)}.`
      : "A run here has no checks. Name some with the setting `checks`.",
    trialChecks.length > 0 &&
      `It also tries ${listedCommands(trialChecks)} before the change, and uses as a check what passes and changes no file.`,
    setup.length > 0 && `Setup: ${listedCommands(setup)}.`,
    ...python.map(({ prefix, interpreter }) => `Python's packages come from ${prefix ?? interpreter}.`),
    ...describeEnvFiles(withheld),
  ];
  return ok(sentences.filter(Boolean).join(" "));
}

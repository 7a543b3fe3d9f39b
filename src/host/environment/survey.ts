import { join, posix, relative, sep } from "node:path";
import type { Environment } from "../../contract/home.ts";
import type { Settings } from "../../contract/settings/schema.ts";
import { type Detected, detect } from "../checks/detect.ts";
import { Git } from "../workspace/git/git.ts";
import { envFilesAmong, instructionsAndConfig, listIgnored, requestedFiles } from "./ignored-files.ts";
import { findBuildFolders } from "./named-build-folders.ts";
import { SPARE_NAME } from "./python/virtualenv.ts";
import type { NamedBuildFolder } from "./record.ts";

export interface SurveyRequest {
  readonly project: string;
  readonly root: string;
  readonly inPlace: boolean;
  readonly settings: Pick<Settings, "checks" | "setup" | "carry">;
  /** The variables of the user's shell. */
  readonly user: Environment;
}

/** What a run would execute and hand to its commands: the settings, and detection for what they leave open. */
export interface Survey extends Detected {
  /** The ignored `.env` files that setup and checks get, by their absolute paths. */
  readonly envFiles: string[];
  /** Those of them that workers do not get, relative to the root. */
  readonly withheld: string[];
  readonly buildFolders: NamedBuildFolder[];
}

export async function surveyProject(request: SurveyRequest): Promise<Survey> {
  const { inPlace, settings, user } = request;
  const detected = await detect(request, user);
  const checks = settings.checks ?? detected.checks;
  // A script cannot be tried out in the user's own files, which it might change.
  if (inPlace)
    return {
      ...detected,
      ...(await findEnvFiles(request)),
      checks,
      trialChecks: [],
      setup: [],
      updates: [],
      withheld: [],
      buildFolders: [],
    };

  const makesVirtualenv = settings.setup?.some((command) => /\b(venv|virtualenv)(\s|$)/.test(command));
  const trialChecks = settings.checks ? [] : detected.trialChecks;
  const setup = settings.setup ?? detected.setup;
  return {
    ...(await findEnvFiles(request)),
    checks,
    trialChecks,
    setup,
    buildFolders: await findBuildFolders(request, { setup, checks: [...checks, ...trialChecks] }, user),
    updates: settings.setup ? [] : detected.updates,
    python: detected.python.map((each) =>
      makesVirtualenv
        ? { ...each, virtualenv: posix.join(posix.dirname(each.virtualenv), SPARE_NAME) }
        : each,
    ),
  };
}

async function findEnvFiles({
  project,
  root,
  settings,
  user,
}: SurveyRequest): Promise<Pick<Survey, "envFiles" | "withheld">> {
  const prefix = relative(root, project).replaceAll(sep, "/").replace(/.$/, "$&/");
  const checkout = { root, prefix, git: Git.in(root, user) };
  // Outside git nothing is ignored, so every directory has these files.
  const ignored = await listIgnored(checkout).catch(() => []);
  const found = envFilesAmong(ignored, checkout);
  if (found.length === 0) return { envFiles: [], withheld: [] };
  const carried = [
    ...(await requestedFiles(checkout, settings.carry)),
    ...(await instructionsAndConfig(ignored, checkout, user)),
  ];
  return {
    envFiles: found.map((path) => join(root, path)),
    withheld: found.filter((path) => !carried.includes(path)),
  };
}

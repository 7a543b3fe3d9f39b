import { join } from "node:path";
import { projectFolders, projectRoot, settingsFilesIn } from "../../client/settings/files.ts";
import { refuseMisspeltRoles } from "../../client/settings/role-names.ts";
import { findWorkflowFile, listWorkflowFiles } from "../../client/workflow-files.ts";
import { findHome, homeOf, openCodeConfigFolder } from "../../contract/home.ts";
import { listed } from "../../contract/text.ts";
import type { Context } from "../context.ts";
import { projectSettings } from "../opencode/plugin-config.ts";
import { tryWorkflow } from "../workflows.ts";
import { type Finding, failed, ok, warning } from "./finding.ts";

// The files that a user writes: settings and workflows.

export function checkSettings({ env, cwd }: Context): Finding {
  const place = { env, project: cwd };
  const { settings, projectFile } = projectSettings(env, cwd);
  findWorkflowFile(settings.workflow, place);
  const roles = listWorkflowFiles(place).flatMap((file) => tryWorkflow(file, cwd).roles ?? []);
  refuseMisspeltRoles(settings, roles, place);

  const userFolder = openCodeConfigFolder(env);
  const read = [projectFile, ...settingsFilesIn(userFolder)];
  const ignored = likelyFolders({ env, cwd })
    .flatMap(settingsFilesIn)
    .filter((file) => !read.includes(file));
  if (ignored.length === 0) return ok("They are valid.");
  const inProject = projectFile ?? join(projectRoot(cwd), ".opencode", "team-relay.json");
  return warning(
    `Not read: ${listed([...new Set(ignored)])}. This project's settings belong in ${inProject}, and your own in ${join(userFolder, "team-relay.json")}.`,
  );
}

export function checkWorkflows({ env, cwd }: Context): Finding {
  const workflows = listWorkflowFiles({ env, project: cwd }).map((file) => tryWorkflow(file, cwd));
  const errors = workflows.flatMap(({ error }) => error ?? []);
  if (errors.length > 0) return failed(errors.join("\n"));
  return ok(`They are valid: ${listed(workflows.map(({ name }) => name))}.`);
}

/** Where people put a settings file, rightly or not. */
function likelyFolders({ env, cwd }: Pick<Context, "env" | "cwd">): string[] {
  const userFolder = openCodeConfigFolder(env);
  const inside = ["", ".opencode", "opencode", ".config", "team-relay", join(".opencode", "team-relay")];
  const bases = [...projectFolders(cwd), homeOf(env), userFolder, join(userFolder, "..")];
  return [...bases.flatMap((base) => inside.map((folder) => join(base, folder))), findHome(env).root];
}

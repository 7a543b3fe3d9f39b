import { join } from "node:path";
import { distance } from "fastest-levenshtein";
import { loadSettings } from "../../client/settings/load.ts";
import type { Attachment } from "../../contract/briefs.ts";
import { RelayError } from "../../contract/errors.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { type Started, teamStart } from "../../contract/operations/teams.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import type { Role } from "../../contract/roles.ts";
import { type RoleSettings, type RunRequest, RunSettings } from "../../contract/runs.ts";
import { listed } from "../../contract/text.ts";
import { type NewSession, type Session, splitModel } from "../../plugin/opencode/opencode.ts";
import { revealTools } from "../../plugin/tools/toolset.ts";
import { detectChecks, detectSetup } from "../checks/detect.ts";
import type { HostContext } from "../context.ts";
import { actionFor, isAllowed } from "../permissions/matching.ts";
import { storeAttachments } from "./attachments.ts";
import { excerptOf } from "./briefing.ts";

/** The task, and the manager as it is at this moment. What is left out is OpenCode's default. */
export interface Wish {
  task: string;
  agent?: string;
  model?: string;
  variant?: string;
  sessionRules: PermissionRule[];
}

export interface PreparedRun {
  request: Pick<RunRequest, "task" | "project" | "root" | "inPlace" | "settings" | "rules" | "unapproved">;
  manager: Pick<NewSession, "agent" | "model">;
}

/** Gathers and verifies all that a run needs, and changes nothing. */
export async function prepareRun(
  { opencode, workspaces, project, env, options }: HostContext,
  wish: Wish,
): Promise<PreparedRun> {
  const task = wish.task.trim();
  if (!task)
    throw new RelayError(
      "INVALID_INPUT",
      "The task is empty. Say what the team should do, as in: /team fix the failing test",
    );
  parseArguments(teamStart.input, { task });
  const { settings, fromProject } = loadSettings({ env, project, options });
  if (settings.land === "branch" && settings.isolation === "none")
    throw new RelayError(
      "INVALID_SETTINGS",
      'The settings contradict each other: "land": "branch" keeps the change out of your files, but "isolation": "none" edits them directly and makes no branch. Remove one of the two.',
    );
  const [agent, models, { root, isolable }] = await Promise.all([
    opencode.agent(wish.agent),
    opencode.models(),
    workspaces.locate(project),
  ]);

  const rules = [...agent.rules, ...wish.sessionRules];
  // A global rule for `edit` overrides Plan mode's own, but a person in Plan mode still expects no change.
  if (agent.name === "plan" || !mayEdit(rules)) {
    const who = agent.name === "plan" ? "Plan mode" : `The agent ${agent.name}`;
    throw new RelayError(
      "FORBIDDEN",
      `${who} may not edit files, and a team may do no more than its manager. Switch to Build (Tab) and try again.`,
    );
  }

  const managersModel = wish.model ?? agent.model ?? models.preferred;
  if (!managersModel)
    throw new RelayError(
      "UNKNOWN_MODEL",
      "OpenCode has no model. Log in to a provider with `opencode auth login`.",
    );
  const roleSettings = (role: Role): RoleSettings => {
    const { model, fallback, variant, instructions } = settings.roles[role];
    requireModel(model ?? managersModel, models.all, model ? `roles.${role}.model` : undefined);
    for (const each of fallback) requireModel(each, models.all, `roles.${role}.fallback`);
    return {
      models: [model ?? managersModel, ...fallback],
      variant: variant ?? (model ? undefined : wish.variant),
      instructions,
    };
  };
  const roles = {
    planner: roleSettings("planner"),
    implementer: roleSettings("implementer"),
    reviewer: roleSettings("reviewer"),
  };

  const inPlace = settings.isolation === "none" || !isolable;
  const checks = settings.checks ?? (await detectChecks(project));
  const setup = inPlace ? [] : (settings.setup ?? (await detectSetup(project)));
  // The user wrote those in their own settings. Any other command came with the repository.
  const foreign = [
    ...(!settings.checks || fromProject.checks ? checks : []),
    ...(!settings.setup || fromProject.setup ? setup : []),
  ];
  const unapproved = [...new Set(foreign.filter((command) => !isAllowed(command, rules)))];

  const { providerID, modelID } = splitModel(managersModel);
  return {
    request: {
      task,
      project,
      root,
      inPlace,
      rules,
      unapproved,
      settings: RunSettings.parse({ ...settings, roles, checks, setup }),
    },
    manager: { agent: agent.name, model: { providerID, id: modelID } },
  };
}

export async function startRun(
  { hub, hostId, opencode, home, toolset }: HostContext,
  { request }: PreparedRun,
  start: { runId: string; origin: RunRequest["origin"]; session: Session; attachments: Attachment[] },
): Promise<Started> {
  const { runId, origin, session } = start;
  // Nobody would see its report, nor its workers' permission prompts.
  if (session.parentID)
    throw new RelayError("FORBIDDEN", "A subagent cannot start a team. Leave that to the main session.");
  const conversation = await excerptOf(opencode, session);
  const attachments = await storeAttachments(start.attachments, join(home.runs, runId, "attachments"));
  const input = { ...request, runId, origin, managerSessionID: session.id, conversation, attachments };
  const started = await hub.call("run_create", input, { as: "host", hostId });
  await revealTools(opencode, session, toolset);
  return started;
}

export function requireModel(model: string, offered: string[], setting?: string): void {
  if (offered.includes(model)) return;
  const nearest = offered.toSorted((a, b) => distance(model, a) - distance(model, b)).slice(0, 3);
  const source = setting ? ` (the setting ${setting})` : "";
  throw new RelayError(
    "UNKNOWN_MODEL",
    `OpenCode has no model ${model}${source}. The nearest are ${listed(nearest) || "none"}; \`opencode models\` lists them all.`,
  );
}

/** Plan mode may write its plan files, which does not count. */
function mayEdit(rules: PermissionRule[]): boolean {
  const patterns = [
    "*",
    ...rules.filter(({ permission }) => permission === "edit").map(({ pattern }) => pattern),
  ];
  return patterns.some(
    (pattern) => !/plans[\\/]/.test(pattern) && actionFor("edit", pattern, rules) !== "deny",
  );
}

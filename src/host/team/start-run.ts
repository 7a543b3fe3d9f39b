import { join } from "node:path";
import { distance } from "fastest-levenshtein";
import { type LoadedSettings, loadSettings } from "../../client/settings/load.ts";
import type { Attachment } from "../../contract/briefs.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { type Started, teamStart } from "../../contract/operations/teams.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import { agentOf, type Role } from "../../contract/roles.ts";
import { type RoleSettings, type RunRequest, RunSettings } from "../../contract/runs.ts";
import { listed, oneLine } from "../../contract/text.ts";
import type { HostContext } from "../context.ts";
import { EnvironmentRecord } from "../environment/record.ts";
import { actionFor } from "../permissions/matching.ts";
import type { AgentChoice, Models, Session } from "../runtime.ts";
import { commandsToApprove, describeProposed } from "./approvals.ts";
import { storeAttachments } from "./attachments.ts";
import { excerptOf } from "./briefing.ts";
import { warnOfUnpriced, warnOfUnseen } from "./model-warnings.ts";

/** The task, and the manager as it is at this moment. What is left out is the runtime's default. */
export interface StartOptions extends AgentChoice {
  task: string;
  /** Unset if the manager's session is still to be made. */
  sessionID?: string;
  sessionRules: PermissionRule[];
}

export interface PreparedRun {
  request: Pick<RunRequest, "task" | "project" | "root" | "inPlace" | "settings" | "rules" | "unapproved">;
  manager: AgentChoice;
  models: Models;
  environment: { record: EnvironmentRecord; user: Environment };
}

/** Gathers and verifies all that a run needs, and changes nothing. */
export async function prepareRun(context: HostContext, start: StartOptions): Promise<PreparedRun> {
  const { runtime, workspaces, environments, project, env } = context;
  const task = start.task.trim();
  if (!task)
    throw new RelayError(
      "INVALID_INPUT",
      "The task is empty. Say what the team should do, as in: /team fix the failing test",
    );
  parseArguments(teamStart.input, { task });
  const loaded = await settingsOf(context);
  const { settings, proposed } = loaded;
  const isolation = proposed.isolation ?? settings.isolation;
  if (settings.land === "branch" && isolation === "none")
    throw new RelayError(
      "INVALID_SETTINGS",
      'The settings contradict each other: "land": "branch" keeps the change out of your files, but "isolation": "none" edits them directly and makes no branch. Remove one of the two.',
    );
  const [agent, models, { root }, user] = await Promise.all([
    runtime.agent(start.agent),
    runtime.models(),
    workspaces.locate(project, isolation),
    start.sessionID ? runtime.environment(start.sessionID) : env,
  ]);

  const rules = [...agent.rules, ...start.sessionRules];
  // A global rule for `edit` overrides Plan mode's own, but a user in Plan mode still expects no change.
  if (agent.name === "plan" || !mayEdit(rules)) {
    const who = agent.name === "plan" ? "Plan mode" : `The agent ${agent.name}`;
    throw new RelayError(
      "FORBIDDEN",
      `${who} may not edit files, and a team may do no more than its manager. Switch to the Build agent and try again.`,
    );
  }

  const managersModel = start.model ?? agent.model ?? models.preferred;
  if (!managersModel)
    throw new RelayError(
      "UNKNOWN_MODEL",
      "OpenCode has no model. Log in to a provider with `opencode auth login`.",
    );
  const roleSettings = async (role: Role): Promise<RoleSettings> => {
    const { model, fallback, variant, instructions } = settings.roles[role];
    const own = await runtime.agent(agentOf(role)).catch(() => undefined);
    const choices = [
      { model, setting: `roles.${role}.model` },
      { model: own?.model, variant: own?.variant, setting: `agent.${agentOf(role)}.model` },
    ];
    const chosen = choices.find((choice) => choice.model);
    const first = chosen?.model ?? managersModel;
    requireModel(first, models.all, chosen?.setting);
    for (const each of fallback) requireModel(each, models.all, `roles.${role}.fallback`);
    // A variant belongs to the model that it was named with.
    return { models: [first, ...fallback], variant: variant ?? (chosen ?? start).variant, instructions };
  };
  const [planner, implementer, reviewer] = await Promise.all(
    (["planner", "implementer", "reviewer"] as const).map(roleSettings),
  );
  const roles = { planner, implementer, reviewer };

  const inPlace = settings.isolation === "none";
  const survey = await environments.survey({ project, root, inPlace, settings, user });
  const { checks, setup, withheld } = survey;
  const guarded = describeProposed(proposed, settings);
  const { unapproved, trialChecks, updates } = commandsToApprove(survey, loaded, rules);
  const record = EnvironmentRecord.parse({
    ...survey,
    updates,
    checkout: root,
    env: settings.env,
    sandbox: settings.sandbox,
    proposed,
  });

  return {
    request: {
      task,
      project,
      root,
      inPlace: isolation === "none",
      rules,
      unapproved: [...unapproved, ...guarded.map(({ shown }) => shown)],
      settings: RunSettings.parse({
        ...settings,
        roles,
        checks,
        trialChecks,
        setup,
        envFiles: withheld.length > 0 ? withheld : undefined,
        guarded,
      }),
    },
    environment: { record, user },
    manager: { agent: agent.name, model: managersModel },
    models,
  };
}

/** A project's file that git does not track did not come with the repository, so with it the user asks to work in place. */
async function settingsOf({ env, project, options, workspaces }: HostContext): Promise<LoadedSettings> {
  const loaded = loadSettings({ env, project, options });
  const { proposed, projectFile } = loaded;
  if (!proposed.isolation || !projectFile || !(await workspaces.isUntracked(projectFile))) return loaded;
  return loadSettings({ env, project, options, trusted: ["isolation"] });
}

export async function startRun(
  { hub, hostId, runtime, environments, containment, home }: HostContext,
  { request, environment, models }: PreparedRun,
  start: { runId: string; origin: RunRequest["origin"]; session: Session; attachments: Attachment[] },
): Promise<Started> {
  const { runId, origin, session } = start;
  // Nobody would see its report, nor its workers' permission prompts.
  if (session.parentID)
    throw new RelayError("FORBIDDEN", "A subagent cannot start a team. Leave that to the main session.");
  const attachments = await storeAttachments(start.attachments, join(home.runs, runId, "attachments"));
  await environments.begin(runId, { ...environment.record, managerSessionID: session.id }, environment.user);
  const conversation = (await containment.mask({ runId }))(await excerptOf(runtime, session));
  const warnings = warningsOf(request.settings, attachments, models);
  const settings = { ...request.settings, ...(warnings.length > 0 && { warnings }) };
  const input = {
    ...request,
    settings,
    runId,
    origin,
    managerSessionID: session.id,
    conversation,
    attachments,
  };
  const started = await hub.call("run_create", input, { as: "host", hostId });
  await runtime.revealTools(session);
  return started;
}

function warningsOf({ budget, roles }: RunSettings, attachments: Attachment[], models: Models): string[] {
  const chosen = Object.values(roles).flatMap((role) => role.models);
  const unseen = warnOfUnseen(attachments, roles.planner?.models ?? chosen, models);
  return [
    ...(budget.usd === undefined ? [] : warnOfUnpriced(chosen, models)),
    ...unseen,
    ...(unseen.length > 0
      ? ["If that matters, stop the run, and start it with another model or in words."]
      : []),
  ];
}

export async function requireSession({ runtime }: HostContext, sessionID: string): Promise<Session> {
  const session = await runtime.session(sessionID);
  if (!session) throw new RelayError("NOT_FOUND", "This session has been deleted.");
  return session;
}

export function runTitle(task: string): string {
  return `Team: ${oneLine(task, 60)}`;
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
    (pattern) => !/plans?[\\/]/.test(pattern) && actionFor("edit", pattern, rules) !== "deny",
  );
}

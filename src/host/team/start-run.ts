import { join } from "node:path";
import { type LoadedSettings, loadSettings } from "../../client/settings/load.ts";
import { refuseMisspeltRoles } from "../../client/settings/role-names.ts";
import {
  builtInWorkflowFile,
  findWorkflowFile,
  readWorkflowFile,
  sentWorkflowFile,
  type WorkflowFile,
} from "../../client/workflow-files.ts";
import type { Attachment } from "../../contract/briefs.ts";
import { type ClusterTerms, remoteRunId } from "../../contract/cluster.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { landsInFiles } from "../../contract/landing.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { type Started, teamStart } from "../../contract/operations/teams.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import {
  type CallerTerms,
  isFromUser,
  type LaterLanding,
  type Queueing,
  type RunChoices,
  type RunRequest,
  RunSettings,
} from "../../contract/runs.ts";
import { oneLine } from "../../contract/text.ts";
import { DEFAULT_WORKFLOW, type ReadWorkflow } from "../../contract/workflows.ts";
import type { HostContext } from "../context.ts";
import { EnvironmentRecord } from "../environment/record.ts";
import { requireRemote } from "../forge/destination.ts";
import { withIssue } from "../forge/issue.ts";
import { actionFor } from "../permissions/matching.ts";
import type { AgentChoice, Models, Session } from "../runtime.ts";
import { commandsToApprove, describeProposed } from "./approvals.ts";
import { storeAttachments } from "./attachments.ts";
import { excerptOf } from "./briefing.ts";
import { withChoices } from "./caller-choices.ts";
import { warningsOf } from "./model-warnings.ts";
import { fetchChange } from "./remote-change.ts";
import { requireModel, resolveRole } from "./roles.ts";

/** The task, and the manager as it is at this moment. What is left out is the runtime's default. */
export interface StartOptions extends AgentChoice, RunChoices, CallerTerms, ClusterTerms, Queueing {
  task: string;
  origin?: RunRequest["origin"];
  /** Unset if the manager's session is still to be made. */
  sessionID?: string;
  sessionRules: PermissionRule[];
  landing?: LaterLanding | undefined;
  /** The run to follow up. Its way of landing is kept, unless `land` says otherwise. */
  follows?: string | undefined;
}

export interface PreparedRun {
  request: Pick<
    RunRequest,
    | "task"
    | "project"
    | "root"
    | "inPlace"
    | "settings"
    | "workflow"
    | "rules"
    | "unapproved"
    | "landing"
    | "follows"
    | "imports"
    | "proposes"
    | keyof Queueing
    | "answers"
    | "pushesByDefault"
  >;
  manager: AgentChoice;
  models: Models;
  /** What is known of the workflow besides its stages. */
  workflow: WorkflowFile & ReadWorkflow;
  environment: { record: EnvironmentRecord; user: Environment };
}

/** Gathers and verifies all that a run needs, and changes nothing. */
export async function prepareRun(context: HostContext, start: StartOptions): Promise<PreparedRun> {
  const { hub, hostId, runtime, workspaces, environments, project, env } = context;
  const task = start.task.trim();
  if (!task)
    throw new RelayError(
      "INVALID_INPUT",
      "The task is empty. Say what the team should do, as in: /team fix the failing test",
    );
  parseArguments(teamStart.input, { task });
  if (start.landing && !start.landing.undo && remoteRunId(start.landing.parentRunId))
    return prepareImport(context, start, start.landing);
  const loaded = await settingsOf(context);
  const parent = start.follows
    ? await hub.call("run_find_followed", { runId: start.follows }, { as: "host", hostId })
    : undefined;
  const settings = withChoices(loaded.settings, start, parent);
  const isLandingChosen = Boolean(start.land ?? parent?.land ?? settings.patchOnly);
  const { land: _, ...others } = loaded.proposed;
  const proposed: LoadedSettings["proposed"] = isLandingChosen ? others : loaded.proposed;
  const land = start.landing ? start.landing.as : (proposed.land ?? settings.land);
  const isolation = proposed.isolation ?? settings.isolation;
  if (settings.patchOnly && isolation === "none")
    throw new RelayError(
      "INVALID_SETTINGS",
      'The patch alone cannot be had here, because "isolation": "none" has the team edit the project\'s files directly.',
    );
  if (!start.landing && land && !landsInFiles(land) && isolation === "none")
    throw new RelayError(
      "INVALID_SETTINGS",
      `The settings contradict each other: "land": "${land}" keeps the change out of your files, but "isolation": "none" edits them directly and makes no branch. Remove one of the two.`,
    );
  // The hub gives a later landing its parent's workflow, so no file of today may stand in its way.
  const file = start.landing
    ? builtInWorkflowFile(DEFAULT_WORKFLOW)
    : start.definition
      ? sentWorkflowFile(start.definition, project)
      : findWorkflowFile(start.workflow ?? settings.workflow, context);
  const [read, agent, models, { root }, user] = await Promise.all([
    hub.call("workflow_read", readWorkflowFile(file), { as: "host", hostId }),
    runtime.agent(start.agent),
    runtime.models(),
    workspaces.locate(project, isolation),
    start.sessionID ? runtime.environment(start.sessionID) : env,
  ]);
  refuseMisspeltRoles(
    settings,
    read.roles.map(({ name }) => name),
    context,
  );

  const commits = start.landing ? start.landing.as === "commit" : settings.land === "commit";
  if (commits && read.changesFiles) {
    const obstacle =
      isolation === "none" && !start.landing
        ? 'A run with "isolation": "none" cannot tell its change from your own edits.'
        : await workspaces.obstacleToCommits(project, user);
    if (obstacle)
      throw new RelayError(
        "INVALID_SETTINGS",
        `The change could not be committed. ${obstacle} To have it put in your files only, use \`apply\` in place of \`commit\`.`,
      );
  }
  const checkout = { root, env: user };
  if (land === "pr" && read.changesFiles) await requireRemote(checkout);

  const rules = [...agent.rules, ...start.sessionRules];
  // A global rule for `edit` overrides Plan mode's own, but a user in Plan mode still expects no change.
  if (read.changesFiles && (agent.name === "plan" || !mayEdit(rules))) {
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
  // The manager's session gets it even if every role has a model of its own.
  if (start.origin && !start.sessionID && start.model) requireModel(start.model, models.all);
  const manager = { model: managersModel, variant: start.variant };
  const sources = { file, settings, manager, offered: models.all };
  const roles = await Promise.all(
    read.roles.map(async (role) => [role.name, await resolveRole(context, role, sources)]),
  );

  for (const model of read.models) requireModel(model, models.all, file.path);

  const inPlace = settings.isolation === "none";
  if (isolation === "none" && read.needIsolation.length > 0)
    throw new RelayError(
      "INVALID_SETTINGS",
      `The stage ${read.needIsolation[0]} of the workflow ${read.workflow.name} needs worktrees, but "isolation" is "none". Remove that setting, or choose another workflow.`,
    );
  const needed = withoutUnused(settings, read);
  const survey = await environments.survey({ project, root, inPlace, settings: needed, user });
  const { checks, setup, withheld } = survey;
  const guarded = describeProposed(proposed, settings);
  const { unapproved, trialChecks, updates } = commandsToApprove(
    survey,
    loaded,
    rules,
    file.source === "project" ? read.commands : [],
  );
  const record = EnvironmentRecord.parse({
    ...survey,
    updates,
    checkout: root,
    env: settings.env,
    sandbox: settings.sandbox,
    proposed,
  });
  // A later landing runs its parent's commands, and so needs what the user approved for those.
  const inherited = start.landing && (await environments.record(start.landing.parentRunId));

  return {
    request: {
      task: start.landing
        ? task
        : await withIssue(checkout, { task, isFromUser: isFromUser(start.origin) && !start.definition }, () =>
            context.containment.mask(),
          ),
      pushesByDefault: loaded.settings.land === "pr",
      // A peer gets the form that the owner's settings allow, whatever the parent's was.
      landing: start.landing && { ...start.landing, ...(start.origin === "a2a" && { as: settings.land }) },
      proposes: start.proposes || undefined,
      follows: parent?.runId,
      queue: start.queue,
      unhosted: start.unhosted,
      project,
      root,
      inPlace: isolation === "none",
      workflow: read.workflow,
      rules,
      unapproved: [...unapproved, ...guarded.map(({ shown }) => shown)],
      settings: RunSettings.parse({
        ...settings,
        roles: Object.fromEntries(roles),
        checks,
        trialChecks,
        setup,
        envFiles: withheld.length > 0 ? withheld : undefined,
        guarded,
      }),
    },
    workflow: { ...file, ...read },
    environment: { record: inherited?.checkout ? inherited : record, user },
    manager: { agent: agent.name, model: managersModel },
    models,
  };
}

/**
 * The landing of a remote run's change. None of that run's settings or commands is taken over: it has this machine's
 * checks, and a built-in workflow for the case that the change must be edited.
 */
async function prepareImport(
  context: HostContext,
  start: StartOptions,
  { parentRunId: runId, as = "apply" }: LaterLanding,
): Promise<PreparedRun> {
  const parent = await context.hub.call("run_find_landable", { runId, as }, { as: "person" });
  const imports = await fetchChange(context, parent);
  const wasReviewed = parent.stages.some(({ kind }) => kind === "review");
  const definition = readWorkflowFile(builtInWorkflowFile(wasReviewed ? DEFAULT_WORKFLOW : "solo"));
  // The task is the parent's as it is, and no issue that it names is read again.
  const prepared = await prepareRun(context, {
    ...start,
    task: runId,
    landing: undefined,
    land: as,
    definition,
  });
  const { request } = prepared;
  const settings = { ...request.settings, isolation: "worktree" as const };
  return { ...prepared, request: { ...request, task: parent.task, imports, settings, inPlace: false } };
}

/** Nobody is asked to approve a command that the workflow would never run. */
export function withoutUnused(
  settings: LoadedSettings["settings"],
  { runsCommands, runsProjectChecks }: { runsCommands: boolean; runsProjectChecks: boolean },
): LoadedSettings["settings"] {
  return { ...settings, ...(!runsProjectChecks && { checks: [] }), ...(!runsCommands && { setup: [] }) };
}

/** A project's file that git does not track did not come with the repository, so with it the user asks to work in place. */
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
  const warnings = warningsOf(request, attachments, models);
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

export async function requireSession({ runtime }: HostContext, sessionID: string): Promise<Session> {
  const session = await runtime.session(sessionID);
  if (!session) throw new RelayError("NOT_FOUND", "This session has been deleted.");
  return session;
}

export function runTitle(task: string): string {
  return `Team: ${oneLine(task, 60)}`;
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

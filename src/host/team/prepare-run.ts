import type { LoadedSettings } from "../../client/settings/load.ts";
import { refuseMisspeltRoles } from "../../client/settings/role-names.ts";
import {
  builtInWorkflowFile,
  findWorkflowFile,
  readWorkflowFile,
  sentWorkflowFile,
  type WorkflowFile,
} from "../../client/workflow-files.ts";
import { type ClusterTerms, remoteRunId } from "../../contract/cluster.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { teamStart } from "../../contract/operations/teams.ts";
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
import { DEFAULT_WORKFLOW, type ReadWorkflow } from "../../contract/workflows.ts";
import type { HostContext } from "../context.ts";
import { EnvironmentRecord } from "../environment/record.ts";
import { requireRemote } from "../forge/destination.ts";
import { withIssue } from "../forge/issue.ts";
import type { AgentChoice, Models } from "../runtime.ts";
import { commandsToApprove, describeProposed } from "./approvals.ts";
import { withChoices } from "./caller-choices.ts";
import {
  refuseLandingInPlace,
  refuseWorkflowInPlace,
  requireCommittable,
  requireMayEdit,
} from "./preconditions.ts";
import { fetchChange } from "./remote-change.ts";
import { requireModel, resolveRole } from "./roles.ts";
import { settingsOf, withoutUnused } from "./run-settings.ts";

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

/** Gathers and verifies all that a run needs. Changes nothing, and rejects with the cause if the run cannot start. */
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
  refuseLandingInPlace({ isolation, patchOnly: settings.patchOnly, land: start.landing ? undefined : land });
  const file = workflowFileOf(context, start, settings.workflow);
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

  const checkout = { root, env: user };
  const rules = [...agent.rules, ...start.sessionRules];
  if (read.changesFiles) {
    if ((start.landing ? start.landing.as : settings.land) === "commit")
      await requireCommittable(context, { user, isInPlace: isolation === "none" && !start.landing });
    if (land === "pr") await requireRemote(checkout);
    requireMayEdit(agent.name, rules);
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
  if (isolation === "none") refuseWorkflowInPlace(read);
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
    cacheSize: settings.cacheSize,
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

function workflowFileOf(context: HostContext, start: StartOptions, defaultName: string): WorkflowFile {
  // A later landing gets its parent's workflow from the hub, so a file that is broken now must not stop it.
  if (start.landing) return builtInWorkflowFile(DEFAULT_WORKFLOW);
  if (start.definition) return sentWorkflowFile(start.definition, context.project);
  return findWorkflowFile(start.workflow ?? defaultName, context);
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
  const parent = await context.hub.call("run_find_change", { runId, as }, { as: "person" });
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

import type { Attachment } from "../../contract/briefs.ts";
import { RelayError } from "../../contract/errors.ts";
import { lookUp } from "../../contract/operations/look-up.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { describeEnvFiles, LandMode, newRunId, type RunChoices } from "../../contract/runs.ts";
import { listedCommands, titleOf } from "../../contract/text.ts";
import { describeWorkflow } from "../../contract/workflows.ts";
import type { HostContext } from "../../host/context.ts";
import type { AgentChoice } from "../../host/runtime.ts";
import { withMentioned } from "../../host/team/attachments.ts";
import { findParent, startLaterRun } from "../../host/team/later-run.ts";
import { type PreparedRun, prepareRun } from "../../host/team/prepare-run.ts";
import { requireSession, runTitle, startRun } from "../../host/team/start-run.ts";
import {
  describeDelivery,
  describeQueue,
  describeRoom,
  describeRun,
  describeStop,
  describeTask,
} from "./descriptions.ts";
import { splitFlags, splitRunId } from "./flags.ts";
import type { CommandName } from "./table.ts";

export interface Invocation extends AgentChoice {
  name: CommandName;
  /** As the user typed it. */
  text: string;
  attachments: Attachment[];
  sessionID: string;
  /** This OpenCode ends with the command. */
  exitsAfterwards?: boolean;
}

/** Carries out a slash command, and says in plain words what came of it. */
export async function executeCommand(context: HostContext, invocation: Invocation): Promise<string> {
  const { hub, project } = context;
  const { name, sessionID } = invocation;
  const [, id = "", rest = ""] = /^\s*(\S*)\s*(.*)$/s.exec(invocation.text) ?? [];
  const caller: Caller = { as: "person", sessionID, project };

  switch (name) {
    case "team":
      return startTeam(context, invocation, splitFlags(invocation.text));
    case "team-amend": {
      const named = splitRunId(invocation.text);
      const amendment = { action: "amend", runId: named.runId, note: named.text } as const;
      const { runId, changed } = await hub.call("team_intervene", amendment, caller);
      return `${runId}: ${changed}`;
    }
    case "team-follow":
      return startFollowUp(context, invocation, caller);
    case "team-queue":
      return id
        ? startTeam(context, invocation, splitFlags(invocation.text))
        : describeQueue(await hub.call("queue_list", { project }, caller));
    case "team-land":
      return startLanding(context, invocation);
    case "team-undo":
      return startUndo(context, invocation);
    case "team-stop": {
      const { runId } = await hub.call("team_intervene", { action: "cancel", runId: id }, caller);
      return describeStop(
        await hub.call("team_status", { runId }, caller),
        await hub.call("queue_list", { project }, caller),
      );
    }
    case "relay-pause":
      return describeDelivery(
        await hub.call("session_pause", { sessionID: id || sessionID, reason: rest }, caller),
      );
    case "relay-resume":
      return describeDelivery(await hub.call("session_resume", { sessionID: id || sessionID }, caller));
    case "relay-replay":
      return describeTask(await hub.call("task_replay", { taskId: id }, caller));
    case "relay-status":
      return id ? describeNamed(context, id, caller) : describeNearest(context, sessionID, caller);
  }
}

/** The run may be named before the flags or after them. */
async function startFollowUp(context: HostContext, invocation: Invocation, caller: Caller): Promise<string> {
  const before = splitRunId(invocation.text);
  const { task, ...choices } = splitFlags(before.text);
  const named = before.runId ? { ...before, text: task } : splitRunId(task);
  const { runId: follows } = await context.hub.call("run_find_followed", { runId: named.runId }, caller);
  return startTeam(context, invocation, { ...choices, task: named.text, follows });
}

async function startTeam(
  context: HostContext,
  invocation: Invocation,
  { task, follows, remote, ...choices }: RunChoices & { task: string; follows?: string; remote?: true },
): Promise<string> {
  const { sessionID } = invocation;
  if (remote && follows)
    throw new RelayError(
      "INVALID_INPUT",
      "A follow-up runs on this machine. Leave out --remote, or use /team.",
    );
  if (remote) return (await import("./remote.ts")).submitFromChat(context, invocation, { task, ...choices });
  const session = await requireSession(context, sessionID);
  const prepared = await prepareRun(context, {
    ...invocation,
    ...choices,
    task,
    follows,
    origin: "command",
    sessionRules: session.rules,
    queue: invocation.name === "team-queue" || undefined,
  });
  const { project, root } = prepared.request;
  const {
    runId,
    queue,
    notices = [],
  } = await startRun(context, prepared, {
    runId: newRunId(),
    origin: "command",
    session,
    attachments: await withMentioned(invocation.attachments, task, [project, root]),
  });
  // OpenCode would spend a model request on naming the session.
  if (!session.title) await context.runtime.rename(session, runTitle(prepared.request.task));

  const { inPlace, settings } = prepared.request;
  const { trialChecks = [] } = settings;
  const trials =
    trialChecks.length > 0 ? [`Also checked, if passing now: ${listedCommands(trialChecks)}.`] : [];
  const ifApproved = settings.isolation === "none" ? "" : " if you approve that";
  const where = inPlace ? `in this directory${ifApproved}` : "in a worktree of its own";
  const envFiles = describeEnvFiles(settings.envFiles);
  return [
    queue
      ? `Queued ${runId} as number ${queue.position}. ${queue.waitsFor}`
      : `Started ${runId}${prepared.workflow.changesFiles ? `, ${where}` : ""}.`,
    ...(follows ? [`It goes on from ${follows}.`] : []),
    ...describeWorkflow(prepared.workflow, prepared.workflow.commands),
    ...describeChecks(prepared),
    ...trials,
    ...envFiles,
    ...notices,
    whatFollows(invocation, runId),
  ].join(" ");
}

async function startLanding(context: HostContext, invocation: Invocation): Promise<string> {
  const { text, sessionID } = invocation;
  const [flag = "", form] = /--as[=\s]+(\S+)/.exec(text) ?? [];
  const [named, ...extra] = text.replace(flag, "").trim().split(/\s+/);
  const as = LandMode.optional().safeParse(form);
  if (!as.success || extra.length > 0 || named?.startsWith("-"))
    throw new RelayError("INVALID_INPUT", `Type /team-land [run] [--as ${LandMode.options.join("|")}].`);
  const handling = { as: as.data };
  const parent = await findParent(context, sessionID, named, handling);
  const manager = { ...invocation, origin: "command" as const };
  const { runId, notices = [] } = await startLaterRun(context, manager, parent, handling);
  return [
    `Started ${runId}, which brings the change of ${parent.runId} up to date, checks it and lands it.`,
    ...notices,
    whatFollows(invocation, runId),
  ].join(" ");
}

async function startUndo(context: HostContext, invocation: Invocation): Promise<string> {
  const [named, ...extra] = invocation.text.trim().split(/\s+/);
  if (extra.length > 0 || named?.startsWith("-"))
    throw new RelayError("INVALID_INPUT", "Type /team-undo [run].");
  const parent = await findParent(context, invocation.sessionID, named, { undo: true });
  const { runId } = await startLaterRun(context, { ...invocation, origin: "command" }, parent, {
    undo: true,
  });
  const task = titleOf(parent.task, 100);
  return `Started ${runId}, which takes the change of ${parent.runId} (${task}) out of your files. ${whatFollows(invocation, runId)}`;
}

function whatFollows({ name, exitsAfterwards }: Invocation, runId: string): string {
  if (name === "team-queue")
    return exitsAfterwards
      ? "This OpenCode exits after its reply, so go on with `team-relay queue run`."
      : `Its report will appear here, and a summary when the queue is done; /team-stop ${runId} ends it.`;
  return exitsAfterwards
    ? `This OpenCode exits after its reply, so go on with \`team-relay resume ${runId}\`.`
    : "Its report will appear here; /team-stop ends it.";
}

function describeChecks({ workflow, request: { settings } }: PreparedRun): string[] {
  if (!workflow.runsProjectChecks) return [];
  return [
    settings.checks.length > 0 ? `Checks: ${listedCommands(settings.checks)}.` : "No checks were found.",
  ];
}

async function describeNamed({ hub }: HostContext, id: string, caller: Caller): Promise<string> {
  const { kind, status } = await lookUp(hub.call, id, caller);
  switch (kind) {
    case "session":
      return describeDelivery(status);
    case "room":
      // Of a team's room, a user wants to know how the run is going.
      return status.runId
        ? describeRun(await hub.call("team_status", { runId: status.runId }, caller))
        : describeRoom(status);
    case "run":
      return describeRun(status);
    case "task":
      return describeTask(status);
  }
}

/** The session's or the project's run with the project's queue, or else the session's own deliveries. */
async function describeNearest(
  { hub, project }: HostContext,
  sessionID: string,
  caller: Caller,
): Promise<string> {
  const queue = await hub.call("queue_list", { project }, caller);
  const queued = queue.entries.length > 0 ? [describeQueue(queue)] : [];
  try {
    return [describeRun(await hub.call("team_status", {}, caller)), ...queued].join("\n\n");
  } catch (error) {
    if (error instanceof RelayError && error.code === "AMBIGUOUS" && queued.length > 0)
      return [...queued, error.message].join("\n\n");
    if (!(error instanceof RelayError && error.code === "NOT_FOUND")) throw error;
    return `${error.message}\n${describeDelivery(await hub.call("session_status", { sessionID }, caller))}`;
  }
}

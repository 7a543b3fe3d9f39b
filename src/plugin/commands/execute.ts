import type { Attachment } from "../../contract/briefs.ts";
import { RelayError } from "../../contract/errors.ts";
import { lookUp } from "../../contract/operations/look-up.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { newRunId } from "../../contract/runs.ts";
import { listedCommands, oneLine } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { prepareRun, startRun } from "../../host/team/start-run.ts";
import { isOneShot } from "../opencode/invocation.ts";
import { describeDelivery, describeRoom, describeRun, describeTask } from "./descriptions.ts";
import type { CommandName } from "./table.ts";

export interface Invocation {
  name: CommandName;
  text: string;
  attachments: Attachment[];
  sessionID: string;
  agent: string;
  model: string;
  variant: string | undefined;
}

/** Carries out a slash command, and says in plain words what came of it. */
export async function executeCommand(surroundings: HostContext, invocation: Invocation): Promise<string> {
  const { hub, project } = surroundings;
  const { name, sessionID } = invocation;
  const [, id = "", rest = ""] = /^\s*(\S*)\s*(.*)$/s.exec(invocation.text) ?? [];
  const caller: Caller = { as: "person", sessionID, project };

  switch (name) {
    case "team":
      return startTeam(surroundings, invocation);
    case "team-stop": {
      const { runId } = await hub.call("team_intervene", { action: "cancel", runId: id }, caller);
      return `Stopped ${runId}, with its workers and checks.`;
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
      return id ? describeNamed(surroundings, id, caller) : describeNearest(surroundings, sessionID, caller);
  }
}

async function startTeam(surroundings: HostContext, invocation: Invocation): Promise<string> {
  const { opencode } = surroundings;
  const { sessionID, text: task, attachments } = invocation;
  const session = await opencode.session(sessionID);
  if (!session) throw new RelayError("NOT_FOUND", "This session has been deleted.");
  const prepared = await prepareRun(surroundings, {
    ...invocation,
    task,
    sessionRules: session.permission ?? [],
  });
  const { runId } = await startRun(surroundings, prepared, {
    runId: newRunId(),
    origin: "command",
    session,
    attachments,
  });
  // OpenCode would spend a model request on naming the session.
  if (session.title.startsWith("New session - "))
    await opencode.updateSession(session, { title: `Team: ${oneLine(task, 60)}` });

  const { inPlace, settings } = prepared.request;
  const checks =
    settings.checks.length > 0 ? `Checks: ${listedCommands(settings.checks)}.` : "No checks were found.";
  const noBranch = settings.land === "branch" ? ', so "land": "branch" does not apply' : "";
  const where = inPlace ? `in this directory${noBranch}` : "in a worktree of its own";
  const next = isOneShot(process.argv)
    ? `This OpenCode exits after its reply, so go on with \`team-relay resume ${runId}\`.`
    : "Its report will appear here; /team-stop ends it.";
  return `Started ${runId}, ${where}. ${checks} ${next}`;
}

async function describeNamed({ hub }: HostContext, id: string, caller: Caller): Promise<string> {
  const { kind, status } = await lookUp(hub.call, id, caller);
  switch (kind) {
    case "session":
      return describeDelivery(status);
    case "room":
      // Of a team's room, a person wants to know how the run is going.
      return status.runId
        ? describeRun(await hub.call("team_status", { runId: status.runId }, caller))
        : describeRoom(status);
    case "run":
      return describeRun(status);
    case "task":
      return describeTask(status);
  }
}

/** The session's or the project's run, or else the session's own deliveries. */
async function describeNearest({ hub }: HostContext, sessionID: string, caller: Caller): Promise<string> {
  try {
    return describeRun(await hub.call("team_status", {}, caller));
  } catch (error) {
    if (!(error instanceof RelayError && error.code === "NOT_FOUND")) throw error;
    return `${error.message}\n${describeDelivery(await hub.call("session_status", { sessionID }, caller))}`;
  }
}

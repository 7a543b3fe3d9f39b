import type { ToolContext } from "@opencode-ai/plugin";
import { RelayError } from "../../contract/errors.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import type { OperationName, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { teamStart } from "../../contract/operations/teams.ts";
import { newRunId } from "../../contract/runs.ts";
import type { RunStatus } from "../../contract/status.ts";
import { clip } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { prepareRun, requireModel, startRun } from "../../host/team/start-run.ts";
import type { Session } from "../opencode/opencode.ts";
import { askPerson } from "./ask-person.ts";
import { revealTools } from "./toolset.ts";
import { presentTranscript } from "./transcript.ts";

type Given = Record<string, unknown>;

/** Runs a tool as the session that called it. A refusal is thrown, so that OpenCode shows it as the tool's error. */
export async function executeTool(
  surroundings: HostContext,
  name: string,
  given: Given,
  context: ToolContext,
): Promise<string> {
  // The hub does not know how this OpenCode names the tools.
  const rename = (text: string): string =>
    text.replace(/\brelay_(?=room_|thread_|message_|transcript_|team_)/g, surroundings.toolset.prefix);
  try {
    const output = await outputOf(surroundings, name, given, context);
    return JSON.stringify("next" in output ? { ...output, next: rename(String(output.next)) } : output);
  } catch (error) {
    throw error instanceof RelayError ? new RelayError(error.code, rename(error.message)) : error;
  }
}

async function outputOf(
  surroundings: HostContext,
  name: string,
  given: Given,
  context: ToolContext,
): Promise<object> {
  if (name === "team_start") return startTeam(surroundings, given, context);
  const { opencode, toolset, home } = surroundings;
  if (name === "team_intervene" && typeof given.model === "string" && given.model) {
    requireModel(given.model, (await opencode.models()).all);
  }

  const output = await callHub(surroundings, name as OperationName, given, context);
  if (name === "room_create" || name === "room_join")
    await revealTools(opencode, await sessionOf(surroundings, context), toolset);
  if (name === "team_status") return compact(output as RunStatus);
  if (name === "transcript_export") return presentTranscript(output as Output<"transcript_export">, { home });
  return output;
}

async function startTeam(surroundings: HostContext, given: Given, context: ToolContext): Promise<object> {
  const { task } = parseArguments(teamStart.input, given);
  const session = await sessionOf(surroundings, context);
  const { model, permission: sessionRules = [] } = session;
  const wish = {
    task,
    agent: context.agent,
    model: model && `${model.providerID}/${model.id}`,
    variant: model?.variant,
    sessionRules,
  };
  const prepared = await prepareRun(surroundings, wish);
  const started = await startRun(surroundings, prepared, {
    runId: newRunId(),
    origin: "tool",
    session,
    attachments: [],
  });
  return {
    ...started,
    nextStep: "End your turn. Do not poll or do the task yourself: the report will wake you.",
  };
}

async function callHub(
  surroundings: HostContext,
  name: OperationName,
  given: Given,
  context: ToolContext,
): Promise<object> {
  const { hub, hostId, project } = surroundings;
  const { sessionID, messageID } = context;
  // OpenCode passes the model's own id for the call, though its types do not say so.
  const { callID = crypto.randomUUID() } = context as { callID?: string };
  const caller: Caller = { as: "model", sessionID, hostId, project, callId: `${messageID}/${callID}` };
  try {
    return await hub.call(name, given as never, caller);
  } catch (error) {
    if (!(error instanceof RelayError && error.code === "NEEDS_PERSON")) throw error;
    await askPerson(surroundings, context, given, error);
    return hub.call(name, given as never, { ...caller, as: "person" });
  }
}

async function sessionOf({ opencode }: HostContext, { sessionID }: ToolContext): Promise<Session> {
  const session = await opencode.session(sessionID);
  if (!session) throw new RelayError("NOT_FOUND", "This session has been deleted.");
  return session;
}

/** Leaves out what says nothing. */
function compact(status: RunStatus): object {
  const fields = Object.entries({ ...status, task: status.detail ? status.task : clip(status.task, 160) });
  return Object.fromEntries(fields.filter(([, value]) => !(Array.isArray(value) && value.length === 0)));
}

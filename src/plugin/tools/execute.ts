import { RelayError } from "../../contract/errors.ts";
import { LaterAction } from "../../contract/interventions.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import type { OperationName, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { teamStart } from "../../contract/operations/teams.ts";
import { newRunId } from "../../contract/runs.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { HostContext } from "../../host/context.ts";
import { maskData } from "../../host/secrets/mask.ts";
import { prepareRun } from "../../host/team/prepare-run.ts";
import { requireModel } from "../../host/team/roles.ts";
import { requireSession, startRun } from "../../host/team/start-run.ts";
import { isWorker } from "../worker-tools.ts";
import { askUser } from "./ask-user.ts";
import { presentStatus } from "./status.ts";
import { type ToolCall, wordOf } from "./tool-call.ts";
import { presentTranscript } from "./transcript.ts";
import { undoOrLand } from "./undo-or-land.ts";

/** Runs a tool as the session that called it. A refusal is thrown, so that OpenCode shows it as the tool's error. */
export async function executeTool(context: HostContext, call: ToolCall): Promise<string> {
  // The hub does not know how this OpenCode names the tools.
  const rename = (text: string): string =>
    text.replace(/\brelay_(?=room_|thread_|message_|transcript_|team_)/g, context.toolPrefix);
  try {
    const output = await outputOf(context, call);
    return JSON.stringify("next" in output ? { ...output, next: rename(String(output.next)) } : output);
  } catch (error) {
    throw error instanceof RelayError ? new RelayError(error.code, rename(error.message)) : error;
  }
}

async function outputOf(context: HostContext, call: ToolCall): Promise<object> {
  const { runtime, home } = context;
  const { name, given } = call;
  if (name === "team_start") return startTeam(context, call);
  const later = LaterAction.safeParse(wordOf(given.action)).data;
  if (name === "team_intervene" && later) return undoOrLand(context, call, later);
  if (name === "team_intervene" && typeof given.model === "string" && given.model) {
    requireModel(given.model, (await runtime.models()).all);
  }

  const output = await callHub(context, call);
  if (name === "room_create" || name === "room_join")
    await runtime.revealTools(await requireSession(context, call.sessionID));
  if (name === "team_status") return presentStatus(output as RunStatus);
  if (name === "transcript_export") return presentTranscript(output as Output<"transcript_export">, { home });
  return output;
}

async function startTeam(context: HostContext, { given, sessionID, agent }: ToolCall): Promise<object> {
  const start = parseArguments(teamStart.input, given);
  // A model reaches only the runs that it is part of.
  if (start.follows)
    await context.hub.call("team_status", { runId: start.follows }, { as: "model", sessionID });
  const session = await requireSession(context, sessionID);
  const { model, variant, rules: sessionRules } = session;
  const prepared = await prepareRun(context, { ...start, sessionID, agent, model, variant, sessionRules });
  const started = await startRun(context, prepared, {
    runId: newRunId(),
    origin: "tool",
    session,
    attachments: [],
  });
  return {
    ...started,
    nextStep:
      start.queue || started.queue
        ? "Queue any other tasks, and end your turn. Do not poll or do them yourself: the user gets a summary."
        : "End your turn. Do not poll or do the task yourself: the report will wake you.",
  };
}

async function callHub(context: HostContext, call: ToolCall): Promise<object> {
  const { hub, hostId, project } = context;
  const { sessionID, callId } = call;
  const given = isWorker(sessionID)
    ? maskData(call.given, await context.containment.mask({ sessionID }))
    : call.given;
  const name = call.name as OperationName;
  const caller: Caller = { as: "model", sessionID, hostId, project, callId };
  try {
    return await hub.call(name, given as never, caller);
  } catch (error) {
    const needsUser = error instanceof RelayError && error.code === "NEEDS_PERSON";
    if (!needsUser) throw error;
    const agreed = await askUser(context, call, error.message);
    if (!agreed)
      throw new RelayError(error.code, `The user did not agree, or could not be asked. ${error.message}`);
    return hub.call(name, { ...given, ...agreed } as never, { ...caller, as: "person" });
  }
}

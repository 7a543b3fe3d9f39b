import { RelayError } from "../../contract/errors.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { teamOperations } from "../../contract/operations/teams.ts";
import { titleOf } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { findParent, startLaterRun } from "../../host/team/later-run.ts";
import { isWorker } from "../worker-tools.ts";
import type { ToolCall } from "./tool-call.ts";

const effects = { undo: "This takes its change out of your files", land: "This delivers its change" };

/** Starts the run that a model asked for, once a user has agreed to it for the very run that it would act on. */
export async function undoOrLand(
  context: HostContext,
  { given, sessionID, agent, confirm }: ToolCall,
  action: keyof typeof effects,
): Promise<object> {
  if (isWorker(sessionID)) throw new RelayError("FORBIDDEN", "Only the manager steers a run.");
  const { runId: named, roomCode } = parseArguments(teamOperations.team_intervene.input, given);
  const caller = { as: "model", sessionID, project: context.project } as const;
  const meant = roomCode
    ? (await context.hub.call("team_status", { runId: named, roomCode }, caller)).runId
    : named;
  const handling = { undo: action === "undo" };
  const parent = await findParent(context, sessionID, meant, handling);
  const subject = `${action} ${parent.runId}`;
  if (!(await confirm(`${subject}? ${effects[action]}: ${titleOf(parent.task, 160)}`, subject))) {
    const message = `The user did not agree, or could not be asked. They can type /team-${subject}.`;
    throw new RelayError("NEEDS_PERSON", message);
  }
  const { runId, status } = await startLaterRun(
    context,
    { sessionID, agent, origin: "tool" },
    parent,
    handling,
  );
  return { runId, action, status, nextStep: "End your turn: the report will wake you." };
}

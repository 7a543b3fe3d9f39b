import { join } from "node:path";
import type { Attachment } from "../../contract/briefs.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Started } from "../../contract/operations/teams.ts";
import type { RunRequest } from "../../contract/runs.ts";
import { titleOf } from "../../contract/text.ts";
import type { HostContext } from "../context.ts";
import type { Session } from "../runtime.ts";
import { storeAttachments } from "./attachments.ts";
import { excerptOf } from "./briefing.ts";
import { warningsOf } from "./model-warnings.ts";
import type { PreparedRun } from "./prepare-run.ts";

/** Has the hub create a prepared run, with this session as its manager. */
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
  return `Team: ${titleOf(task, 60)}`;
}

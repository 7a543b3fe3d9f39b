import type { Started } from "../../contract/operations/teams.ts";
import type { Handling } from "../../contract/runs.ts";
import { newRunId, type RunRequest } from "../../contract/runs.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { HostContext } from "../context.ts";
import type { AgentChoice } from "../runtime.ts";
import { prepareRun } from "./prepare-run.ts";
import { requireSession, runTitle, startRun } from "./start-run.ts";

/** The run whose change is to be landed or undone. Rejects with the reason if that is not possible. */
export function findParent(
  { hub, project }: HostContext,
  sessionID: string,
  runId: string | undefined,
  handling: Handling,
): Promise<RunStatus> {
  return hub.call("run_find_change", { runId, ...handling }, { as: "person", sessionID, project });
}

/** Starts the small run that lands or undoes the parent's change, with this session as its manager. */
export async function startLaterRun(
  context: HostContext,
  manager: AgentChoice & { sessionID: string; origin: RunRequest["origin"] },
  parent: RunStatus,
  action: Handling,
): Promise<Started> {
  const { sessionID, agent, origin } = manager;
  const session = await requireSession(context, sessionID);
  const { model = session.model, variant = session.variant } = manager;
  const prepared = await prepareRun(context, {
    sessionID,
    agent,
    model,
    variant,
    task: parent.task,
    sessionRules: session.rules,
    landing: { parentRunId: parent.runId, ...action },
  });
  const started = await startRun(context, prepared, { runId: newRunId(), origin, session, attachments: [] });
  if (!session.title) await context.runtime.rename(session, runTitle(parent.task));
  return started;
}

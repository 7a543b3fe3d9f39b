import type { RunStatus } from "../../contract/status.ts";
import { startRun } from "../hub/requests.ts";
import { linkTo } from "../route.ts";

type Start = Omit<Parameters<typeof startRun>[0], "project">;

/** Starts a run that goes on from this one, in its project, and turns to the new run's page. */
export async function launchFrom({ detail }: RunStatus, start: Start): Promise<{ changed: string }> {
  const { runId } = await startRun({ project: detail?.project ?? "", ...start });
  location.hash = linkTo("runs", runId);
  return { changed: `Started ${runId}.` };
}

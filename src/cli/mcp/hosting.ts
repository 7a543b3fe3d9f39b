import { isOver, type RunStatus } from "../../contract/status.ts";
import { projectOf } from "../project.ts";
import { hasItem } from "../runs/standstill.ts";
import { agent, type HubAccess } from "./tool.ts";

/** Calls `use` with the OpenCode that is open in the project, or else with one that it starts in the background. */
export async function inOpenCode<Result>(
  hub: HubAccess,
  { project, queue }: { project: string; queue?: boolean | undefined },
  use: (host: { hostId: string } | { ticket: string }) => Promise<Result>,
): Promise<Result> {
  const { hostId } = await hub.call("host_find", { project, orBackground: queue }, agent);
  return hostId ? use({ hostId }) : hub.withBackgroundHost(project, (ticket) => use({ ticket }));
}

/** Gives a run whose OpenCode has closed one in the background. An OpenCode that is open would have adopted it. */
export async function reopen(hub: HubAccess, run: RunStatus): Promise<void> {
  if (!(isOver(run) ? run.detail?.windingDown : hasItem(run, "host_away"))) return;
  const { runId } = run;
  await hub.withBackgroundHost(projectOf(run), (ticket) => hub.call("run_adopt", { ticket, runId }, agent));
}

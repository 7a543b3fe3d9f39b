import { isOver } from "../../contract/status.ts";
import { type Context, hubOf } from "../context.ts";
import type { ExitCode } from "../exit-codes.ts";
import type { OpenCode } from "../opencode/start.ts";
import { withAdopted } from "../runs/adoption.ts";
import { conclude, type FollowOptions, followRun } from "../runs/follow.ts";
import { hasItem } from "../runs/standstill.ts";
import { readStatus } from "../runs/statuses.ts";

/** Goes on with a run: in the OpenCode that has it, or in a new one if that has closed. */
export async function resume(
  context: Context,
  named: string | undefined,
  options: FollowOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const hub = hubOf(context);
  const found = await readStatus(hub, named);
  const { runId } = found;
  if (isOver(found)) {
    if (options.json) context.out.json(found);
    return conclude(context, found, options);
  }

  async function goOn(opencode?: OpenCode): Promise<ExitCode> {
    // Read again, because adoption pauses a run that was left alone for long.
    const { status } = await readStatus(hub, runId);
    if (status === "paused") await hub.call("team_intervene", { runId, action: "resume" });
    return followRun(context, { hub, opencode, signal }, runId, options);
  }
  return hasItem(found, "host_away") ? withAdopted(context, { hub, signal }, found, goOn) : goOn();
}

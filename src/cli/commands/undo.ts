import { type Context, hubOf } from "../context.ts";
import type { ExitCode } from "../exit-codes.ts";
import { withAdopted } from "../runs/adoption.ts";
import { type FollowOptions, followRun } from "../runs/follow.ts";

/** Takes a landed change out again in a small run of its own. All that the hub can refuse is refused before OpenCode starts. */
export async function undo(
  context: Context,
  named: string | undefined,
  options: FollowOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const hub = hubOf(context);
  const parent = await hub.call("run_find_change", { undo: true, runId: named });
  const { runId: parentRunId, task } = parent;

  return withAdopted(context, { hub, signal }, parent, async (opencode, ticket) => {
    const { runId } = await hub.call("run_launch", { ticket, task, landing: { parentRunId, undo: true } });
    return followRun(context, { hub, opencode, signal }, runId, options);
  });
}

import type { LandMode } from "../../contract/runs.ts";
import { DEFAULT_WORKFLOW } from "../../contract/workflows.ts";
import { type Context, hubOf } from "../context.ts";
import type { ExitCode } from "../exit-codes.ts";
import { withAdopted } from "../runs/adoption.ts";
import { type FollowOptions, followRun, statusAtRest } from "../runs/follow.ts";
import { run } from "./run.ts";

export interface LandOptions extends FollowOptions {
  readonly as?: LandMode;
}

/** Delivers an accepted change in a small run of its own. All that can be refused is refused before OpenCode starts. */
export async function land(
  context: Context,
  named: string | undefined,
  options: LandOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const hub = hubOf(context);
  const { as } = options;
  const parent = await hub.call("run_find_change", { runId: named, as });
  const { runId: parentRunId, task } = parent;

  if (parent.remote)
    return run(
      context,
      task,
      { ...options, workflow: DEFAULT_WORKFLOW, landing: { parentRunId, as } },
      signal,
    );

  return withAdopted(context, { hub, signal }, parent, async (opencode, ticket) => {
    await statusAtRest(hub, parentRunId);
    const { runId, notices = [] } = await hub.call("run_launch", {
      ticket,
      task,
      landing: { parentRunId, as },
    });
    for (const line of notices) context.err.text(line);
    const code = await followRun(context, { hub, opencode, signal }, runId, options);
    // Removing the parent's worktrees needs a host, now that the new run has the change.
    await hub.call("run_adopt", { ticket, runId: parentRunId });
    await statusAtRest(hub, parentRunId);
    return code;
  });
}

import type { Output } from "../../contract/operations/index.ts";
import { listed } from "../../contract/text.ts";
import { type Context, hubOf } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { withAdopted } from "../runs/adoption.ts";
import { readStatus } from "../runs/statuses.ts";

export interface CleanupOptions {
  readonly target?: string;
  readonly force?: boolean;
  readonly json?: boolean;
}

/** Only a host touches a project, so an OpenCode is started if none is there to remove the worktrees. */
export async function cleanup(
  context: Context,
  runId: string,
  { target, force, json }: CleanupOptions,
  signal: AbortSignal,
): Promise<ExitCode> {
  const hub = hubOf(context);
  const clean = (): Promise<Output<"team_cleanup">> =>
    hub.call("team_cleanup", { runId, targetAlias: target, force });

  let result = await clean();
  // A run that cannot be restored has no status.
  const run = await readStatus(hub, runId).catch(() => undefined);
  if (!target && run?.detail?.windingDown) result = await withAdopted(context, { hub, signal }, run, clean);

  const summary = `Cleaned up ${result.runId}: ${listed(result.cleaned) || "nothing was left"}.`;
  if (json) context.out.json(result);
  else context.out.text([summary, result.note ?? "Its history stays."].join("\n"));
  return exitCodes.ok;
}

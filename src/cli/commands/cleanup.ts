import { RelayError } from "../../contract/errors.ts";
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
  const run = target ? undefined : await readStatus(hub, result.runId).catch(unlessQuarantined);
  if (run?.detail?.windingDown) result = await withAdopted(context, { hub, signal }, run, clean);

  const summary = `Cleaned up ${result.runId}: ${listed(result.cleaned) || "nothing was left"}.`;
  if (json) context.out.json(result);
  else context.out.text([summary, result.note ?? "Its history stays."].join("\n"));
  return exitCodes.ok;
}

/** A run that cannot be restored has no status. Any other failure leaves it unknown whether the removal is done. */
function unlessQuarantined(error: unknown): undefined {
  if (error instanceof RelayError && error.code === "CONFLICT") return undefined;
  throw error;
}

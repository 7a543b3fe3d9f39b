import { type CommandOptions, runCommand } from "../checks/run-command.ts";
import { variablesIn } from "../environment/variables.ts";
import type { ExtraLimits } from "../sandbox/mounts.ts";
import { contained } from "../sandbox/sandbox-command.ts";
import type { HostEnvironment } from "./local-workspace.ts";

/** How a setup command or a check runs in that directory. The `env` that is given is the user's. */
export async function commandOptions(
  run: HostEnvironment & { readonly runId: string; readonly project: string },
  cwd: string,
  timeoutMs: number,
  signal: AbortSignal | undefined,
  extra?: ExtraLimits,
): Promise<CommandOptions> {
  return contained(run, { cwd, env: await variablesIn(run, cwd), timeoutMs, signal }, extra);
}

/** Whether commands run with these options, which ask for an overlay. Not every system can mount one. */
export async function canOverlay(options: CommandOptions): Promise<boolean> {
  return options.sandbox !== undefined && (await runCommand(":", options)).status === "passed";
}

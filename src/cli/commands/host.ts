import { finished } from "node:stream/promises";
import { withoutLaunchVariables } from "../../client/hub/launch.ts";
import { BACKGROUND_TICKET } from "../../contract/host-events.ts";
import { type Context, hubOf } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { withHost } from "../opencode/host.ts";
import { findProgram } from "../opencode/identify.ts";
import { projectAt } from "../project.ts";
import { stayWithRuns } from "../runs/staying.ts";

/** The process behind `withBackgroundHost`. It prints its ticket, and takes runs until its input ends. */
export async function host(context: Context, path: string, signal: AbortSignal): Promise<ExitCode> {
  const env = withoutLaunchVariables(context.env);
  const directory = projectAt(path, "Name the project's folder.");
  const program = await findProgram(env, signal);
  await withHost(program, { env, directory, signal, ticketPrefix: BACKGROUND_TICKET }, async ({ ticket }) => {
    context.out.text(ticket);
    await finished(process.stdin.resume(), { signal }).catch(() => {});
    await stayWithRuns(hubOf(context), ticket, signal);
  });
  return exitCodes.ok;
}

import type { RunStatus } from "../../contract/status.ts";
import type { Context, UserHub } from "../context.ts";
import { projectAt, withHost } from "../opencode/host.ts";
import { findProgram } from "../opencode/identify.ts";
import type { OpenCode } from "../opencode/start.ts";

/** Gives a run whose OpenCode has closed a new one, for as long as `use` takes. */
export async function withAdopted<Result>(
  { env, err }: Context,
  { hub, signal }: { hub: UserHub; signal: AbortSignal },
  { runId, detail }: RunStatus,
  use: (opencode: OpenCode, ticket: string) => Promise<Result>,
): Promise<Result> {
  const project = projectAt(detail?.project ?? "", `${runId} worked there, so put the folder back first.`);
  const program = await findProgram(env, signal);
  err.text(`Starting OpenCode ${program.version} in ${project} …`);
  return withHost(program, { env, directory: project, signal }, async ({ opencode, ticket }) => {
    await hub.call("run_adopt", { ticket, runId });
    return use(opencode, ticket);
  });
}

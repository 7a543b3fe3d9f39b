import type { RunStatus } from "../../contract/status.ts";
import type { Context, UserHub } from "../context.ts";
import { withHost } from "../opencode/host.ts";
import { findProgram } from "../opencode/identify.ts";
import type { OpenCode } from "../opencode/start.ts";
import { projectOf } from "../project.ts";

/** Gives a run whose OpenCode has closed a new one, for as long as `use` takes. */
export async function withAdopted<Result>(
  { env, err }: Context,
  { hub, signal }: { hub: UserHub; signal: AbortSignal },
  run: RunStatus,
  use: (opencode: OpenCode, ticket: string) => Promise<Result>,
): Promise<Result> {
  const project = projectOf(run);
  const program = await findProgram(env, signal);
  err.text(`Starting OpenCode ${program.version} in ${project} …`);
  return withHost(program, { env, directory: project, signal }, async ({ opencode, ticket }) => {
    await hub.call("run_adopt", { ticket, runId: run.runId });
    return use(opencode, ticket);
  });
}

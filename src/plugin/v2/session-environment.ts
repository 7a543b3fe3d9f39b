import type { Environment } from "../../contract/home.ts";
import type { Context } from "./api.ts";

type ToolContext = Parameters<Awaited<ReturnType<Context["tool"]["list"]>>[number]["execute"]>[1];

/** Begins the command that is stopped before it runs. */
export const PROBE_PREFIX = ": team-relay ";

/**
 * The variables that a session's shell gets. The background service has those of whoever started it, and each client
 * sends its own for each session. OpenCode shows these to a plugin only in the hook before a command, so this begins
 * a command and stops it there: no process starts, no permission is asked, and the chat shows nothing.
 */
export async function sessionEnvironment(context: Context, sessionID: string): Promise<Environment> {
  const command = PROBE_PREFIX + crypto.randomUUID();
  let seen: Environment | undefined;
  const hook = await context.shell.hook("create.before", (shell) => {
    if (shell.command !== command) return;
    seen = { ...shell.env };
    throw new Error("Team Relay has read the session's environment.");
  });
  try {
    const shell = (await context.tool.list()).find(({ id }) => id === "shell");
    const call = { sessionID, signal: new AbortController().signal, progress: async () => {} };
    await shell?.execute({ command }, call as unknown as ToolContext).catch(() => undefined);
  } finally {
    await hook.dispose();
  }
  // Another plugin may have removed the shell.
  if (!seen) return process.env;
  // OpenCode has replaced these two by then.
  const { TERM, OPENCODE_TERMINAL: _marker, ...variables } = seen;
  return { ...variables, TERM: process.env.TERM ?? TERM };
}

import { relative } from "node:path";
import { findHome, withoutCluster } from "../../contract/home.ts";
import type { WorkerShell } from "../../host/sandbox/containment.ts";
import { wrapShell } from "../../host/sandbox/shell-wrapper.ts";
import type { PathRules } from "../tool-use.ts";
import { argumentOf, isWorker, withAgentMarks } from "../worker-tools.ts";
import type { Context } from "./api.ts";
import type { OpenDirectory } from "./directory.ts";
import { PROBE_PREFIX } from "./session-environment.ts";

/** A call of the shell tool. A later plugin may still change its input. */
interface ShellCall {
  readonly call: { readonly input: unknown };
  /** Unset for any session but a worker's. */
  readonly shell: WorkerShell | undefined;
  hasStarted: boolean;
}

/** Holds workers to the host's limits, and leaves every other session as it is. */
export async function addWorkerHooks(context: Context, opened: Promise<OpenDirectory>): Promise<void> {
  const { directory, project } = context.location;
  const home = findHome(process.env);
  const calls = new Map<string, ShellCall>();
  const pathRules: PathRules = {
    directory,
    root: project.directory,
    nameOf: (path, isOutside) => (isOutside ? path : relative(directory, path) || "."),
    fileCommands: ["cd", "pushd"],
  };

  async function admit(sessionID: string, tool: string, input: unknown): Promise<WorkerShell | undefined> {
    const [{ instance }, { toolUseOf }] = await Promise.all([opened, import("../tool-use.ts")]);
    return instance.containment.admit(sessionID, toolUseOf(tool, input, pathRules));
  }

  await context.tool.hook("execute.before", async (call) => {
    const { tool, sessionID, id, input } = call;
    const shell = isWorker(sessionID) ? await admit(sessionID, tool, input) : undefined;
    if (tool === "shell") calls.set(`${sessionID} ${id}`, { call, shell, hasStarted: false });
  });

  // This hook is told no session. It follows its call's `execute.before` at once, so the command tells whose it is.
  await context.shell.hook("create.before", async (launch) => {
    if (launch.command.startsWith(PROBE_PREFIX)) return;
    if (launch.env.TEAM_RELAY_CLUSTER) launch.env = { ...withoutCluster(launch.env) };
    const { hasHost } = (await opened).instance;
    const waiting = [...calls.values()].filter(({ hasStarted }) => !hasStarted);
    const found =
      waiting.findLast(({ call }) => argumentOf(call.input, "command") === launch.command) ??
      // Another plugin has rewritten the command. In a worktree, it is a worker's all the same.
      (hasHost ? undefined : waiting.at(-1));
    if (found) found.hasStarted = true;
    if (!found?.shell) return;
    launch.env = { ...withAgentMarks(launch.env, found.shell.env) };
    if (process.platform !== "win32") launch.shell = wrapShell(home, launch.shell);
  });

  await context.tool.hook("execute.after", async ({ sessionID, id }) => {
    const ended = calls.get(`${sessionID} ${id}`);
    calls.delete(`${sessionID} ${id}`);
    await ended?.shell?.ended();
  });
}

import { relative } from "node:path";
import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import type { Config } from "@opencode-ai/sdk/v2";
import { findHome } from "../../contract/home.ts";
import type { WorkerShell } from "../../host/sandbox/containment.ts";
import type { PathRules } from "../tool-use.ts";
import { isWorker, isWorktree, withAgentMarks } from "../worker-tools.ts";
import type { OpenDirectory } from "./directory.ts";
import { wrapShellSetting } from "./shell-setting.ts";

interface WorkerHooks {
  /** For the `config` hook. */
  configure(config: Config): void;
  hooks: Pick<Hooks, "tool.execute.before" | "shell.env" | "tool.execute.after">;
}

/** Holds workers to the host's limits, and leaves every other session as it is. */
export function workerHooks(
  { directory, worktree }: PluginInput,
  opened: Promise<OpenDirectory>,
): WorkerHooks {
  const home = findHome(process.env);
  const pathRules: PathRules = {
    directory,
    root: worktree,
    nameOf: (path) => relative(worktree, path),
    fileCommands: ["cd", "pushd", "rm", "cp", "mv", "mkdir", "touch", "chmod", "chown", "cat"],
  };
  /** Workers' commands, by session and call. */
  const shells = new Map<string, WorkerShell>();
  let restoreWrapper = (): string | undefined => undefined;

  return {
    configure(config) {
      restoreWrapper = wrapShellSetting(config, home, isWorktree(directory, home));
    },

    hooks: {
      async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
        if (!isWorker(sessionID)) return;
        const { toolUseOf } = await import("../tool-use.ts");
        const shell = await (await opened).instance.containment.admit(
          sessionID,
          toolUseOf(tool, args, pathRules),
        );
        if (shell) shells.set(`${sessionID} ${callID}`, shell);
      },

      async "shell.env"({ sessionID, callID }, output) {
        // Its URL holds a password, which no model's command needs.
        Object.assign(output.env, { TEAM_RELAY_CLUSTER: undefined });
        const failure = restoreWrapper();
        const shell = shells.get(`${sessionID} ${callID}`);
        if (!shell) return;
        if (failure)
          throw new Error(
            `A worker's shell cannot start (${failure}). Set TEAM_RELAY_HOME to a folder in which programs may be written and run, and restart OpenCode.`,
          );
        // OpenCode lays these over its own variables, and leaves out one that is undefined.
        const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
        Object.assign(output.env, unset, withAgentMarks(process.env, shell.env));
      },

      async "tool.execute.after"({ sessionID, callID }) {
        const shell = shells.get(`${sessionID} ${callID}`);
        shells.delete(`${sessionID} ${callID}`);
        await shell?.ended();
      },
    },
  };
}

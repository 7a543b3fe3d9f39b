import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Environment, Home } from "../../contract/home.ts";

const command = fileURLToPath(new URL("../../../bin/team-relay.js", import.meta.url));

const bunVariables = {
  BUN_BE_BUN: "1",
  // This is no limit. Bun paces its garbage collector by it, and keeps far more garbage with the machine's real size.
  BUN_JSC_forceRAMSize: String(256 * 2 ** 20),
};

const electronVariables = { ELECTRON_RUN_AS_NODE: "1" };

export interface Launch {
  /** Undefined while the process runs. Afterwards, why it failed, or "" if it left the job to another hub. */
  failure(): string | undefined;
  /** Removes what the launch left behind. The hub lives on. */
  finish(): void;
}

/** Starts `team-relay`, detached, with the executable that this process runs on, so that a user needs no Node. */
export function spawnCommand(
  home: Home,
  env: Environment,
  args: string[],
  stdio: StdioOptions,
): ChildProcess {
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  return spawn(process.execPath, [...runtimeFlags(home), command, ...args], {
    cwd: home.logs,
    env: {
      ...env,
      TEAM_RELAY_HOME: home.root,
      // It holds a password, which any process of the user could read there. A client tells the hub instead.
      TEAM_RELAY_CLUSTER: undefined,
      ...(process.versions.bun && bunVariables),
      ...(process.versions.electron && electronVariables),
    },
    detached: true,
    windowsHide: true,
    stdio,
  });
}

/** Removes what `spawnCommand` added, which the process must not pass on to its own children. */
export function withoutLaunchVariables(env: Environment): Environment {
  const added = { ...bunVariables, ...electronVariables };
  return Object.fromEntries(Object.entries(env).filter(([name]) => !(name in added)));
}

export function launchHub(home: Home, env: Environment): Launch {
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  const errorFile = join(home.logs, `start-${crypto.randomUUID()}.log`);
  // On a full disk the hub could not write why it failed. So this write fails in its place, or reserves it a block.
  writeFileSync(errorFile, "\n", { mode: 0o600 });
  const stderr = openSync(errorFile, "a");
  const child = spawnCommand(home, env, ["serve", "--on-demand"], ["ignore", "ignore", stderr]);
  closeSync(stderr);
  child.unref();

  let failure: string | undefined;
  const onExit = (code: number | null): void => {
    failure =
      code === 0
        ? ""
        : readFileSync(errorFile, "utf8").trim().slice(-1000) || "It exited and printed nothing.";
  };
  child.once("exit", onExit).once("error", (error) => {
    failure = error.message;
  });
  return {
    failure: () => failure,
    finish() {
      child.off("exit", onExit);
      try {
        rmSync(errorFile, { force: true });
      } catch {
        // Windows keeps a file that the hub still has open.
      }
    },
  };
}

/** OpenCode's executable is Bun, which would otherwise load `.env` and `bunfig.toml` and install packages. */
function runtimeFlags(home: Home): string[] {
  if (!process.versions.bun) return [];
  const emptyConfig = join(home.root, "bunfig.toml");
  writeFileSync(emptyConfig, "");
  return ["--no-env-file", "--no-install", `--config=${emptyConfig}`];
}

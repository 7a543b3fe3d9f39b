import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export type Environment = Readonly<Record<string, string | undefined>>;

/** For any program that is started. The cluster's URL holds a password. */
export function withoutCluster({ TEAM_RELAY_CLUSTER: _, ...env }: Environment): Environment {
  return env;
}

/** Where the relay keeps its state. Nothing is ever written into a project. */
export interface Home {
  readonly root: string;
  readonly database: string;
  readonly hubFile: string;
  /** The port that the system last picked for the hub. */
  readonly portFile: string;
  readonly lock: string;
  readonly logs: string;
  /** One folder a run, for files that its workers may read: the patch and attachments. */
  readonly runs: string;
  readonly worktrees: string;
  /** What only saves time. It may be deleted at any moment. */
  readonly cache: string;
}

export function homeAt(root: string): Home {
  return {
    root,
    database: join(root, "relay.db"),
    hubFile: join(root, "hub.json"),
    portFile: join(root, "hub.port"),
    lock: join(root, "hub.lock"),
    logs: join(root, "logs"),
    runs: join(root, "runs"),
    worktrees: join(root, "worktrees"),
    cache: join(root, "cache"),
  };
}

export function findHome(env: Environment): Home {
  const data = env.XDG_DATA_HOME || join(homeOf(env), ".local", "share");
  return homeAt(resolve(env.TEAM_RELAY_HOME || join(data, "opencode-team-relay")));
}

/** OpenCode follows the XDG layout on every platform. */
export function openCodeConfigFolder(env: Environment): string {
  return join(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "opencode");
}

/** The workflows that ship in the package. */
export function builtInWorkflowFolder(): string {
  return fileURLToPath(new URL("../machines/workflow/built-in", import.meta.url));
}

/** Replaces a leading `~` or `$HOME` with the user's home folder. */
export function expandHome(path: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => homedir());
}

/** The user's home folder. */
export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

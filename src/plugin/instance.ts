import { realpathSync } from "node:fs";
import { sep } from "node:path";
import type { PluginInput } from "@opencode-ai/plugin";
import { createHubClient } from "../client/hub/client.ts";
import { sleep, systemClock } from "../contract/clock.ts";
import { RelayError } from "../contract/errors.ts";
import type { Fact } from "../contract/facts.ts";
import { findHome, type Home } from "../contract/home.ts";
import type { HostContext } from "../host/context.ts";
import { Host } from "../host/host.ts";
import { connectToOpenCode } from "./opencode/client.ts";
import { isOneShot } from "./opencode/invocation.ts";
import type { ProcessState } from "./process-state.ts";
import type { Toolset } from "./tools/toolset.ts";

const CONNECT_PATIENCE_MS = 20_000;

/** The plugin in one directory. In a project it has a host. In a run's worktree it serves the hosts of the process. */
export interface Instance {
  /** Resolves once the hub has all that happened so far. Rejects with the reason if the hub cannot be had. */
  ready(): Promise<HostContext>;
  /** Undefined unless a host of this process is in touch with the hub. It starts nothing. */
  connected(): HostContext | undefined;
  report(fact: Fact): void;
  dispose(): Promise<void>;
}

export function createInstance(
  input: PluginInput,
  options: unknown,
  toolset: Toolset,
  shared: ProcessState,
): Instance {
  const { env } = process;
  const home = findHome(env);
  const project = realpathSync.native(input.directory);
  const surroundings: HostContext = {
    hostId: crypto.randomUUID(),
    project,
    hub: createHubClient(env),
    opencode: connectToOpenCode(input.client, input.directory, shared.directories),
    activity: shared.activity,
    workspaces: onFirstUse(async () =>
      (await import("../host/workspace/workspaces.ts")).createWorkspaces({ home, env }),
    ),
    toolset,
    clock: systemClock,
    home,
    env,
    options,
  };
  const connected = (): HostContext | undefined =>
    [...shared.hosts].some((each) => each.hasConnected) ? surroundings : undefined;

  if (isWorktree(project, home)) {
    return {
      async ready() {
        await Promise.all([...shared.hosts].map((each) => each.flushed()));
        if (shared.hosts.size > 0) return surroundings;
        throw new RelayError(
          "CONFLICT",
          "This folder is a team run's worktree. Open OpenCode in the project itself.",
        );
      },
      connected,
      // Any host will do for a deletion. Nothing else in a worktree changes who owns a session.
      report: (fact) => fact.type === "session.deleted" && [...shared.hosts][0]?.report(fact),
      dispose: async () => {},
    };
  }

  const ticket = env.TEAM_RELAY_TICKET;
  const oneShot = isOneShot(process.argv);
  const host = new Host(surroundings, { pid: process.pid, adopts: !oneShot && !ticket, ticket });
  shared.hosts.add(host);
  if (!oneShot) void host.connect();
  return {
    async ready() {
      // Asked first, because it says why a hub cannot start, where the connection would only keep trying.
      if (!host.hasConnected) await surroundings.hub.reach();
      await Promise.race([host.connect(), sleep(systemClock, CONNECT_PATIENCE_MS)]);
      if (!host.hasConnected)
        throw new RelayError(
          "HUB_UNAVAILABLE",
          "The Team Relay hub runs but does not take this OpenCode. Run `team-relay doctor`.",
        );
      await host.flushed();
      return surroundings;
    },
    connected,
    report: (fact) => host.report(fact),
    async dispose() {
      shared.hosts.delete(host);
      await host.leave();
    },
  };
}

/** Stands in for an object whose methods are all asynchronous, and loads it when one of them is called. */
function onFirstUse<Methods extends object>(load: () => Promise<Methods>): Methods {
  let loaded: Promise<Methods> | undefined;
  return new Proxy({} as Methods, {
    get:
      (_, name) =>
      async (...given: unknown[]) => {
        loaded ??= load();
        const methods = await loaded;
        return Reflect.apply(Reflect.get(methods, name) as () => unknown, methods, given);
      },
  });
}

function isWorktree(directory: string, home: Home): boolean {
  try {
    return directory.startsWith(realpathSync.native(home.worktrees) + sep);
  } catch {
    return false;
  }
}

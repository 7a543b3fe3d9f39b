import { realpathSync } from "node:fs";
import { readAddress } from "../client/hub/address.ts";
import { createHubClient } from "../client/hub/client.ts";
import { sleep, systemClock } from "../contract/clock.ts";
import { RelayError } from "../contract/errors.ts";
import { findHome } from "../contract/home.ts";
import type { HostEvent } from "../contract/host-events.ts";
import type { HostContext } from "../host/context.ts";
import { Host } from "../host/host.ts";
import type { Containment } from "../host/sandbox/containment.ts";
import { activity, hosts, runVariables } from "./process-state.ts";
import { isWorktree } from "./worker-tools.ts";

const CONNECT_PATIENCE_MS = 20_000;
/** A starting hub would compete for the processor with the project's opening. Whatever needs it starts it at once. */
const HUB_START_DELAY_MS = 500;

/** The plugin in one directory. In a project it has a host. In a run's worktree it serves the hosts of the process. */
export interface Instance {
  readonly hasHost: boolean;
  readonly containment: Containment;
  /** Resolves once the hub has all that happened so far. Rejects with the reason if the hub cannot be had. */
  ready(): Promise<HostContext>;
  /** What a compacted session must be told again. Empty unless a host is in touch with the hub: it starts nothing. */
  orientation(sessionID: string): Promise<string[]>;
  report(event: HostEvent): void;
  dispose(): Promise<void>;
}

export interface InstanceOptions extends Pick<HostContext, "runtime" | "options" | "toolPrefix"> {
  directory: string;
  /** The process ends with its own command, so it must not take on work that outlasts it. */
  isOneShot?: boolean;
}

export function createInstance({ directory, isOneShot, ...given }: InstanceOptions): Instance {
  const { env } = process;
  const home = findHome(env);
  const project = realpathSync.native(directory);
  const environments = onFirstUse(async () =>
    (await import("../host/environment/environments.ts")).createEnvironments({
      home,
      env,
      ofSession: given.runtime.environment,
      remembered: runVariables,
    }),
  );
  const containment = onFirstUse(async () =>
    (await import("../host/sandbox/containment.ts")).createContainment({
      home,
      env,
      project,
      environments,
      activity,
    }),
  );
  const context: HostContext = {
    ...given,
    hostId: crypto.randomUUID(),
    project,
    hub: createHubClient(env),
    activity,
    workspaces: onFirstUse(async () =>
      (await import("../host/workspace/workspaces.ts")).createWorkspaces({ home, env }, environments),
    ),
    environments,
    containment,
    clock: systemClock,
    home,
    env,
  };
  async function orientation(sessionID: string): Promise<string[]> {
    if (![...hosts].some((each) => each.hasConnected)) return [];
    return (await import("../host/team/orientation.ts")).orientationOf(context, sessionID);
  }

  if (isWorktree(project, home)) {
    return {
      hasHost: false,
      containment,
      async ready() {
        await Promise.all([...hosts].map((each) => each.flushed()));
        if (hosts.size > 0) return context;
        throw new RelayError(
          "CONFLICT",
          "This folder is a team run's worktree. Open OpenCode in the project itself.",
        );
      },
      orientation,
      // Any host will do for a deletion. Nothing else in a worktree changes who owns a session.
      report: (event) => event.type === "session.deleted" && [...hosts][0]?.report(event),
      dispose: async () => {},
    };
  }

  const ticket = env.TEAM_RELAY_TICKET;
  const host = new Host(context, { pid: process.pid, adopts: !isOneShot && !ticket, ticket });
  hosts.add(host);
  const delayMs = readAddress(home) ? 0 : HUB_START_DELAY_MS;
  const cancelConnecting = isOneShot ? undefined : systemClock.after(delayMs, () => void host.connect());
  return {
    hasHost: true,
    containment,
    async ready() {
      // Asked first, because it says why a hub cannot start, where the connection would only keep trying.
      if (!host.hasConnected) await context.hub.reach();
      await Promise.race([host.connect(), sleep(systemClock, CONNECT_PATIENCE_MS)]);
      if (!host.hasConnected)
        throw new RelayError(
          "HUB_UNAVAILABLE",
          "The Team Relay hub runs but does not take this OpenCode. Run `team-relay doctor`.",
        );
      await host.flushed();
      return context;
    },
    orientation,
    report: (event) => host.report(event),
    async dispose() {
      cancelConnecting?.();
      hosts.delete(host);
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
